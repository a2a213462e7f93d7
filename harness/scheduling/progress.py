"""What a run tells whoever is watching it."""

from harness.core.trace import Ending
from harness.storage.manifest import Manifest
from harness.storage.workspace import Run


class Progress:
    """Callbacks that do nothing. The terminal's subclass overrides those that it shows."""

    def started(self, run: Run, manifest: Manifest, trials: dict[str, int]) -> None:
        """`trials` is the number that each column has left to run."""

    def finished(self, label: str, ending: Ending) -> None:
        """One trial is over."""

    def waiting(self, model: str, reason: str, seconds: float) -> None:
        """A request will be sent again."""

    def throttled(self, model: str, limit: str, requests: int) -> None:
        """So many requests face a long wait for a rate limit."""

    def batch(self, model: str, batch_id: str, requests: int, seconds: float) -> None:
        """A batch is being waited for, and has been for so long."""

    def judging(self, model: str, questions: int) -> None:
        """The judge is about to be asked."""

    def stage(self, what: str) -> None:
        """What the trials that follow are for, where a command runs many small batches."""
