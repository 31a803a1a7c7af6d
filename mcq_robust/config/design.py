"""An experiment with every name resolved: what the journal stores, and all that a report needs to know."""

from typing import Literal

from msgspec import Struct

from mcq_robust.config.experiment import Experiment, ModelSpec
from mcq_robust.core.condition import Condition
from mcq_robust.core.labels import AnswerBy
from mcq_robust.core.types import Provenance

BATCH_DISCOUNT = 0.5

Role = Literal["model", "generator", "judge"]


class Price(Struct, frozen=True):
    """Dollars per million tokens."""

    input: float
    output: float

    def of(self, input_tokens: float, output_tokens: float, *, batched: bool = False) -> float:
        """Return the dollars that these tokens cost."""
        dollars = (input_tokens * self.input + output_tokens * self.output) / 1e6
        return dollars * BATCH_DISCOUNT if batched else dollars


class Checkpoint(Struct, frozen=True, omit_defaults=True):
    """Weights that are loaded into this process: a local folder, or a repository on the Hub at one commit."""

    name: str
    commit: str | None = None
    revision: str | None = None
    """The branch, tag or commit that was asked for, if any."""
    files: str | None = None
    """For a local folder, a hash of its files' names, sizes and times."""
    is_adapter: bool = False
    has_tokenizer: bool = False
    has_code: bool = False
    """Whether it comes with Python code of its own."""
    may_think: bool = False
    """Whether its chat template has anything to do with thinking."""

    def __str__(self) -> str:
        return f"{self.name}@{self.commit}" if self.commit else self.name


Checkpoints = tuple[Checkpoint, ...]
"""The checkpoint that a model's name stands for, and then its base if it is only an adapter."""


class ResolvedModel(Struct, frozen=True, omit_defaults=True):
    """A model, ready to be called."""

    label: str
    spec: ModelSpec
    fingerprint: str
    """Covers all that can change a reply (model, endpoint, settings), and nothing that cannot (limits, keys)."""
    endpoint: str | None = None
    vendor: bool = False
    """Whether the endpoint is a vendor's own, which sends a bill."""
    price: Price | None = None
    role: Role = "model"
    price_list: str | None = None
    """The provider in genai-prices whose list has this model. `price` is then only its rate for a small call."""
    has_turns: bool = False
    """Whether any of its requests has a system prompt or shots."""
    checkpoints: Checkpoints = ()
    """Its weights, if we load them and have found them."""
    are_commits_assumed: bool = False
    """Whether some of its replies are from a release that did not record the commits."""

    @property
    def provider(self) -> str:
        return self.spec.name.partition("/")[0]

    @property
    def model_id(self) -> str:
        return self.spec.name.partition("/")[2]

    @property
    def simulated(self) -> bool:
        return self.provider == "sim"


class Protocol(Struct, frozen=True):
    """How another harness asks a question: one plain text, after which each answer is scored as a continuation."""

    description: str
    """What opens the prompt, before any shots. It can hold {subject}."""
    question: str
    """The form of a question or a shot, with {question}, {context} and, unless it is a cloze, {options}."""
    answer_cue: str
    scored: Literal["letters", "cloze"]
    """What is scored: each option's letter, or its text, whose log-probability is divided by its characters."""
    before_answer: str = " "
    after_shot: str = "\n\n"

    @property
    def answer_by(self) -> AnswerBy:
        """How an answer names its option."""
        return "letter" if self.scored == "letters" else "text"


class Prompts(Struct, frozen=True, omit_defaults=True):
    """The texts from which the prompts of one language are put together."""

    template: str
    directives: dict[str, str]
    """How to reply, for each way of solving."""
    system: str = ""
    answer_line: str = ""
    """How a shot's reply starts, where it is not to be the answer alone."""
    phrases: dict[str, list[str]] = {}
    """Those of the user's own languages, by which replies are read as well."""
    protocol: Protocol | None = None
    """If the question is asked as another harness does: all of its wording, which `template` then only repeats."""


class Cell(Struct, frozen=True, omit_defaults=True):
    """A model and a solver under one condition."""

    id: str
    model: str
    dataset: str
    condition: Condition
    solver: str
    trials: int
    prompts: dict[str, str]
    """For each language, the key of its prompts in the journal."""
    padding: str | None = None
    """The key of the rendered filler in the journal."""
    rewriting: str | None = None
    """Identifies the operator, generator and judges that make its variants."""
    targets: int | None = None
    shots_from: str | None = None
    """The key of the shots' own dataset in the journal. Without one, they are items held out of the targets."""
    ring: str | None = None
    """The key of the ring in the journal. A `hard` cell of format 1 has none."""
    screening: str | None = None
    """The fingerprint of the judge that drops borrowed options which are right too."""
    draws: int = 1
    """How many texts the filler has, which the trials take in turn. 0 is one for each trial."""
    rematch: bool = False
    solver_version: str | None = None
    """The hash of a solver's file, where it is the user's own."""
    shot_rows: str | None = None
    """The key of the shots' dataset as published, which also has the rows that cannot be shuffled.

    With no `shots_from`, the shots are the first of these rows, as a protocol takes them."""
    shots_by_subject: bool = False
    """Whether a trial's shots are of its own subject, as far as there are enough of them."""
    subjects: str | None = None
    """A hash of the items' subjects, where the prompts depend on them."""
    published_of: str | None = None
    """If the cell asks a benchmark as published: the name under which the other cells have that dataset."""
    withholds: bool = False
    """Whether its lists skip stock options or options that an item states, which earlier releases lent."""
    generated: str | None = None
    """If a task generates the items: the key under which the journal keeps them, each with `/INDEX` after it."""
    is_searched: bool = False
    """Whether `--n auto` chooses among this cell and those that differ from it only in N."""
    is_pilot: bool = False
    """Whether that search gave it only a few trials, to learn where to go next. A pilot enters no curve."""
    may_ask_further: bool = False
    """Whether its gate may ask further trials after failing. One that an earlier release began may not."""

    def padding_of(self, number: int) -> str | None:
        """Return the key of the filler text of the trial with this number, or None if the cell has no filler."""
        draw = number % self.draws if self.draws else number
        return f"{self.padding}/{draw}" if draw and self.padding else self.padding


class ScorerVersions(Struct, frozen=True, omit_defaults=True):
    """What scored a chatbot's answers, where that is not built in. The journal keeps the scores under these names."""

    similarity: str | None = None
    version: str = ""
    refusal: str | None = None


class Design(Struct, frozen=True, omit_defaults=True):
    """An experiment with every name resolved into models and cells."""

    command: str
    version: str
    experiment: Experiment
    """With its paths relative to the run folder."""
    models: tuple[ResolvedModel, ...]
    datasets: dict[str, str]
    """For each name, the key of its snapshot in the journal."""
    cells: tuple[Cell, ...]
    rewriters: tuple[ResolvedModel, ...] = ()
    """The generators, then the judges."""
    categories: dict[str, str] = {}
    """Of each operator."""
    token_unit: str | None = None
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    """Those of `notes` that put a result in doubt."""
    judged: ScorerVersions | None = None
    provenance: tuple[Provenance, ...] = ()

    @property
    def responders(self) -> tuple[ResolvedModel, ...]:
        """Every model of the design, in any role."""
        return *self.models, *self.rewriters

    def in_role(self, role: Role) -> tuple[ResolvedModel, ...]:
        """Return the models that have this role."""
        return tuple(each for each in self.responders if each.role == role)

    def responder(self, label: str, role: Role = "model") -> ResolvedModel:
        """Return the model that has this label and role."""
        return next(each for each in self.in_role(role) if each.label == label)
