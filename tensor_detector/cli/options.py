"""A settings dataclass as command-line options."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields

from tensor_detector.pipeline.settings import Settings


def add_settings(parser: ArgumentParser, kind: type[Settings]) -> None:
    group = parser.add_argument_group("settings")
    for declared in fields(kind):
        default = "" if declared.default == "" else f" Default: {declared.default}."
        group.add_argument(
            f"--{declared.name.replace('_', '-')}",
            type=type(declared.default),
            default=declared.default,
            choices=declared.metadata["choices"] or None,
            help=declared.metadata["meaning"] + default,
        )


def settings_from[AnySettings: Settings](
    options: Namespace, kind: type[AnySettings]
) -> AnySettings:
    given = vars(options)
    return kind(**{each.name: given[each.name] for each in fields(kind) if each.name in given})
