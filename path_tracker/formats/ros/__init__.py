"""What the fields of ROS messages mean, without ROS. The nodes and the bag reader share it."""
