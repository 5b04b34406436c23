"""Speed: the profile along the path and the controller that follows it."""
