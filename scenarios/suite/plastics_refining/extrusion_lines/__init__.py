"""Which orders to make on which extrusion line, and in which shift, when every change of grade makes scrap."""
