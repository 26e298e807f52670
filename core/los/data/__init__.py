"""From a walk's packets to the labelled windows that a network is trained and scored on."""
