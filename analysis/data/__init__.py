"""From stored ratings or a frame to the arrays that the analyses work on."""
