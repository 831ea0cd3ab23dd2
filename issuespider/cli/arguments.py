"""Build commands and their flags from option declarations."""

import argparse
import re
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct, inspect

from analysis.errors import UserError
from issuespider.inputs.option_parser import Option, format_suggestion, get_declared_options

type CommandHandler = Callable[[argparse.Namespace], int | None]

_OPTION_PREFIX = "option:"
_ASSIGNMENT = re.compile(r"([a-z][a-z_-]*|[A-Z][A-Z_]+)=")
_METAVARS: dict[type, str] = {
    inspect.BoolType: "true|false",
    inspect.IntType: "N",
    inspect.FloatType: "NUMBER",
    inspect.VarTupleType: "LIST",
}


class CommandParser(argparse.ArgumentParser):
    """A parser that indexes its actions by flag, for which argparse has no public API."""

    def __init__(self, **kwargs: Any) -> None:
        self.flags: dict[str, argparse.Action] = {}
        super().__init__(suggest_on_error=True, **kwargs)

    def add_argument(self, *args: Any, **kwargs: Any) -> argparse.Action:
        return self.index_action(super().add_argument(*args, **kwargs))

    def index_action(self, action: argparse.Action) -> argparse.Action:
        """Add `action` to `flags` and return it. Call this for each action of an argument group."""
        self.flags |= dict.fromkeys(action.option_strings, action)
        return action


class Subparsers(Protocol):
    """The result of `CommandParser.add_subparsers`."""

    def add_parser(self, name: str, **kwargs: Any) -> CommandParser: ...


def add_command(
    commands: Subparsers, name: str, summary: str, handler: CommandHandler
) -> CommandParser:
    """Add the command `name`, which runs `handler`, to `commands`, and return its parser."""
    parser = commands.add_parser(name, help=summary, description=f"{summary}.", allow_abbrev=False)

    def reject_arguments(unknown_arguments: list[str]) -> None:
        token = unknown_arguments[0].partition("=")[0]
        if not token.startswith("-"):
            raise UserError(
                f"{name} did not expect {unknown_arguments[0]!r}. See issuespider {name} --help."
            )
        known_flags = [flag for flag in parser.flags if "_" not in flag]
        raise UserError(f"{name} has no option {token}. {format_suggestion(token, known_flags)}")

    parser.set_defaults(run=handler, reject=reject_arguments)
    return parser


def normalize_arguments(arguments: list[str], parser: CommandParser) -> list[str]:
    """Return `arguments` with Scrapy's `name=value` and `-a name=value` as flags of `parser`."""
    flags = parser.flags
    normalized_tokens: list[str] = []
    for token in arguments:
        previous_action = flags.get(normalized_tokens[-1]) if normalized_tokens else None
        is_value = "--" in normalized_tokens or (
            previous_action and previous_action.nargs in (None, "+")
        )
        match = _ASSIGNMENT.match(token)
        if match and not is_value and not Path(token).exists():
            flag = "--" + match[1].replace("_", "-")
            if normalized_tokens[-1:] == ["-a"]:
                normalized_tokens.pop()
            if match[1].isupper():
                token = f"--set={token}" if "--set" in flags else token
            elif flag in flags or len(token.split()) == 1:  # otherwise it is pasted text
                token = f"{flag}={token[match.end() :]}"
        normalized_tokens.append(token)
    return normalized_tokens


def add_options(
    parser: argparse.ArgumentParser, *declarations: type[Struct], only: Container[str] | None = None
) -> None:
    """Add a flag to `parser` for each field of `declarations`, or for those named in `only`."""
    options: dict[str, Option] = {}
    for declaration in declarations:  # the first declaration of an option takes precedence
        options |= get_declared_options(declaration) | options
    for name, option in options.items():
        if only is not None and name not in only:
            continue
        is_flag = isinstance(option.type, inspect.BoolType)
        is_list = isinstance(option.type, inspect.VarTupleType)
        default = "" if option.default is None else f" (default: {str(option.default).lower()})"
        argument_config: dict[str, Any] = {"nargs": "?", "const": "true"} if is_flag else {}
        argument_config |= {"nargs": "+", "action": "extend"} if is_list else {}
        argument_config["dest"] = _OPTION_PREFIX + name
        parser.add_argument(
            "--" + name.replace("_", "-"),
            metavar="|".join(option.choices) or _METAVARS.get(type(option.type), "TEXT"),
            help=option.help.replace("%", "%%") + default,
            **argument_config,
        )
        if "_" in name:  # the form used after -a
            parser.add_argument(f"--{name}", help=argparse.SUPPRESS, **argument_config)


def extract_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the declared options that are set in `arguments`, with one-item lists unwrapped."""
    return {
        name.removeprefix(_OPTION_PREFIX): value[0]
        if isinstance(value, list) and len(value) == 1
        else value
        for name, value in vars(arguments).items()
        if name.startswith(_OPTION_PREFIX) and value is not None
    }


def add_settings(parser: argparse.ArgumentParser) -> None:
    """Add the `-s NAME=VALUE` flag to `parser`."""
    parser.add_argument(
        "-s",
        "--set",
        dest="settings",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="Change a Scrapy setting",
    )


def extract_settings(arguments: argparse.Namespace) -> dict[str, str]:
    """Return the Scrapy settings in `arguments`, by name."""
    for setting in arguments.settings:
        if "=" not in setting:
            raise UserError(f"-s takes NAME=VALUE, not {setting!r}.")
    return dict(setting.split("=", 1) for setting in arguments.settings)
