"""The four networks of "NLOS Identification in WLANs Using Deep LSTM with CNN Features"."""
