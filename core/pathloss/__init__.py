"""Path loss: `gathering` reads walks, `fitting` groups the readings, `estimation` fits each."""
