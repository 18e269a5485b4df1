"""The program of the scripted controls and of the reference solver. It runs in a sandbox, on the toolbox."""
