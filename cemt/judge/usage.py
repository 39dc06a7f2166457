"""What a judge has been asked, what that cost, and what went wrong."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

_BYTES_A_TOKEN = 4
_CAUSES_SHOWN = 3


@dataclass
class Usage:
    """Counts since the judge was made. As a string, they are one line."""

    replies: int = 0  # new ones, which were paid for
    input_tokens: int = 0  # of those, as the server counts them
    output_tokens: int = 0
    stored: int = 0  # replies that came from the cache
    verdicts: int = 0  # the translations that got a score
    failures: Counter[str] = field(default_factory=Counter)  # the translations without a verdict, by cause
    unsent: dict[str, Mapping[str, Any]] = field(default_factory=dict)  # in a dry run: the requests, by digest

    def __str__(self) -> str:
        tokens = f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out"
        return f"the judge gave {self.replies:,} new replies ({tokens}), and {self.stored:,} came from the cache"

    def forecast(self) -> str:
        """What sending the requests of a dry run would take."""
        requests = self.unsent.values()
        size = sum(len(message["content"].encode()) for request in requests for message in request["messages"])
        most = sum(request.get("max_tokens", 0) for request in requests)
        return (
            f"{len(requests):,} requests, with about {size // _BYTES_A_TOKEN:,} tokens in"
            f"{f' and at most {most:,} out' if most else ''}; {self.stored:,} more replies are in the cache"
        )


def failure_warning(failures: Counter[str]) -> str | None:
    """How many translations got no verdict, with the commonest causes."""
    causes = "; ".join(f"{count:,} as {cause}" for cause, count in failures.most_common(_CAUSES_SHOWN))
    return f"the judge gave no verdict on {failures.total():,} translations: {causes}" if failures else None
