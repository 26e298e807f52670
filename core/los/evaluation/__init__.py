"""How well a model does on walks that it was not trained on, beside a threshold on RSSI."""
