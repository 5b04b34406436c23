"""Figures, findings and reports, alike for a simulated run and a real one."""
