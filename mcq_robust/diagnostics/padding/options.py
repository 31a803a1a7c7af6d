"""The command `pad`, which tells the effect of the number of options from that of the prompt's length."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from mcq_robust.config.command import (
    ASKING_ITEMS,
    CALLING_MODELS,
    EVERY_OPTION,
    Command,
    LoadDataset,
    Options,
    Preset,
    with_plain_arm,
)
from mcq_robust.config.experiment import NONE, Grid
from mcq_robust.config.option import Group, Option
from mcq_robust.core.errors import InputError
from mcq_robust.diagnostics.position.options import demo_models

CONTROL_N = 4
"""The option count of the short list that the long ones are compared with."""


class ControlOptions(Struct, frozen=True):
    """The options of `pad` that are no key of an experiment file. There, the control is a grid of its own."""

    control_filler: Annotated[
        str,
        Option(
            f"Pad the {CONTROL_N} options of the control with this filler. The main result rests on that control.",
            metavar="NAME",
            default_text="prose in the dataset's language",
            object_type="FillerFunction",
        ),
    ] = ""


def _add_control_grids(grid: Grid, load: LoadDataset, options: Options) -> list[Grid]:
    """Return the grids that `pad` runs: the user's own with and without padding, and the controls.

    The controls are a short list with no padding, and the same list padded to the length of each long one.
    """
    from mcq_robust.composer.padding import prose_filler

    grids = [replace(grid, filler=with_plain_arm(grid.filler))]
    larger_counts = [n for n in grid.fixed_counts if n > CONTROL_N]
    if not larger_counts:
        return grids
    bare_control = replace(grid, n=(CONTROL_N,), filler=(NONE,), pad_tokens=(), pad_chars=())
    grids.append(bare_control)
    filler = options.get("control_filler") or prose_filler(load(grid).lang)
    if filler == NONE:
        raise InputError("--control-filler cannot be none, since the control must be as long as the long list.")
    unit = "characters" if grid.pad_chars else "tokens"
    for n in larger_counts:
        grids.append(replace(bare_control, filler=(filler,), side=("between",), pad_like_n=n, pad_unit=unit))
    return grids


def _find_unused_control_filler(grids: Sequence[Grid], options: Options) -> dict[str, str]:
    """Return the reason why the control's filler plays no part, if one was given and there is no control."""
    if options.get("control_filler") and not any(grid.pad_like_n for grid in grids):
        return {"control_filler": f"there is no control unless --n is above {CONTROL_N}"}
    return {}


PAD = Command(
    name="pad",
    help=f"""Tell too many options from too long a prompt.

    It runs each filler on each side beside the unpadded prompt. It also runs N={CONTROL_N}, both bare and padded to
    the length of the long list.""",
    examples=("pad --n 100 --model sim/length",),
    tables=(ControlOptions,),
    flags=(*ASKING_ITEMS, Group.PADDING, *CALLING_MODELS, "protocol", "margin", "precision", "build"),
    python_only=EVERY_OPTION,
    defaults={"n": (100,), "env": ("full",), "filler": ("ko-prose", "en-prose", "symbols", "ko-list")},
    details={
        "n": {"help": "Explain the accuracy at this many options."},
        "filler": {"help": "Also add each of these fillers to the long list, to see what a still longer prompt does."},
    },
    preset=Preset(_add_control_grids, default_models=demo_models, overridden_options=_find_unused_control_filler),
)

COMMANDS = (PAD,)
