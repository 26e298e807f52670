"""ESP32 boards that print CSI as text: Espressif's esp-csi examples, and ESP32-CSI-Tool."""
