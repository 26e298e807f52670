"""The default network: a CNN-LSTM on what is left when the card's own marks are taken out."""
