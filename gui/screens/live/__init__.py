"""The Live screen, and the recording and the alarms that it controls."""
