"""ORSim, the simulated client: a selector proposes facts, the controller decides, a renderer words the reply."""
