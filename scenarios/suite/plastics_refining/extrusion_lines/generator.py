"""A masterbatch works or a film maker, as the task asks."""

from scenarios.suite.kit import Draw
from scenarios.suite.plastics_refining.extrusion_lines.generator_colour import ColourWorks
from scenarios.suite.plastics_refining.extrusion_lines.generator_film import FilmWorks

WORKS = {"plastics-colour-campaigns": ColourWorks, "plastics-film-orders": FilmWorks}


def common(draw: Draw) -> dict[str, bytes]:
    return WORKS[draw.task](draw).common()


def generate(draw: Draw) -> dict[str, bytes]:
    return WORKS[draw.task](draw).case()
