"""Line of sight from CSI: features, networks, training, scoring and the live detector."""
