"""Line of sight from CSI. Start at training.py to make a model, and at scoring.py to run one."""
