"""An LLM as judge: questions in, judgements out, in order."""

import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import tee
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cemt.checks import Glossary
from cemt.corpus.records import Segment, checked
from cemt.errors import InputError
from cemt.files import StrPath
from cemt.judge.prompt import INSTRUCTIONS, RESPONSE_FORMAT, Question, with_context
from cemt.judge.reply import Judgement
from cemt.judge.scores import with_scores
from cemt.judge.server import NoReply, Server, base_url
from cemt.judge.store import ReplyStore, digest

_T = TypeVar("_T")
_READ_AHEAD = 1000  # items that wait behind a slow request
_VERSION = 1  # of the user's message and the reading of a reply; a change voids the cuts that were proved
_BYTES_A_TOKEN = 4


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
    """How many translations got no verdict, with the three commonest causes."""
    causes = "; ".join(f"{count:,} as {cause}" for cause, count in failures.most_common(3))
    return f"the judge gave no verdict on {failures.total():,} translations: {causes}" if failures else None


class Judge:
    """An LLM on a chat-completions server, which lists a translation's errors. Its replies are cached.

    Args:
        name: the model, as the server knows it. Its score is the outside score of this name.
        url: the server's, such as "http://localhost:8080/v1". Without one, only stored replies are used.
        prompt: instructions in place of cemt's.
        style_guide: text that is added to the instructions, on formality or variety for instance.
        parameters: more for each request, such as {"reasoning_effort": "low"}. None removes one of cemt's.
        neighbours: False to leave out the source segments before and after each one.
        concurrency: the requests of one job that are under way at once.
        timeout: the seconds to wait for a reply.
        max_requests: a cap on all that this judge sends, retries included.
        ask_again: True to pay once more for stored replies that are refusals, cut off or broken.
        dry_run: True to send nothing, and collect in `usage` what would be sent.

    Attributes:
        usage: the `replies`, `input_tokens`, `output_tokens` and `failures` so far.
        signature: the name, and a digest of the prompt and the parameters. A cut is tied to it.
    """

    def __init__(
        self,
        name: str,
        url: str | None = None,
        *,
        prompt: str | None = None,
        style_guide: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        neighbours: bool = True,
        concurrency: int = 8,
        timeout: float = 120,
        max_requests: int | None = None,
        ask_again: bool = False,
        dry_run: bool = False,
    ) -> None:
        if not name.strip() or (prompt is not None and not prompt.strip()):
            raise InputError("a judge needs a name, and a prompt that is not empty")
        if not (concurrency >= 1 and 0 < timeout < 1e6 and (max_requests or 0) >= 0):
            raise InputError("a judge needs a concurrency of 1 or more, a time-out above 0, and a cap of 0 or more")
        if fixed := {"model", "messages", "stream", "n"}.intersection(parameters or ()):
            raise InputError(f"the judge's parameters cannot set {', '.join(sorted(fixed))}")
        self._instructions = (prompt or INSTRUCTIONS).strip()
        if style_guide and style_guide.strip():
            self._instructions += f"\n\nThe translation must also follow this style guide:\n{style_guide.strip()}"
        chosen = {"model": name, "temperature": 0, "max_tokens": 2000, "response_format": RESPONSE_FORMAT}
        self._parameters = {key: value for key, value in {**chosen, **(parameters or {})}.items() if value is not None}
        self.name, self._neighbours, self.usage = name, neighbours, Usage()
        self.signature = f"{name}:{digest([_VERSION, self._instructions, self._parameters, neighbours])[:12]}"

        url = None if url is None else base_url(url)
        self.store = ReplyStore(url)
        self._server = None if url is None or dry_run else Server(url, timeout, max_requests)
        self._concurrency, self._ask_again = concurrency, ask_again
        self._lock = threading.Lock()

    def annotate(self, segments: Iterable[Segment], glossary: StrPath | Glossary | None = None) -> Iterator[Segment]:
        """The segments, with the judge's score under each hypothesis's `features`, and its `errors`.

        `errors_by` then names the judge. A hypothesis keeps a rater's errors. One without a verdict has no score.
        """
        terms = glossary if glossary is None or isinstance(glossary, Glossary) else Glossary(glossary)
        given, to_place = tee(checked(segments))
        questions = (
            (given_segment, Question(segment, hypothesis.text, terms))
            for given_segment, segment in zip(given, with_context(to_place), strict=True)
            for hypothesis in segment.hypotheses
        )
        answers: list[Judgement] = []
        for segment, judgement in self.ask(questions):
            assert judgement is not None
            answers.append(judgement)
            if len(answers) == len(segment.hypotheses):
                judged = with_scores(segment, self.name, (answer.score for answer in answers))
                for hypothesis, answer in zip(judged.hypotheses, answers, strict=True):
                    if hypothesis.rater_errors is None and not answer.failure:
                        hypothesis.errors, hypothesis.errors_by = answer.errors, self.name
                yield judged
                answers = []

    def ask(self, items: Iterable[tuple[_T, Question | None]]) -> Iterator[tuple[_T, Judgement | None]]:
        """Each item with the answer to its question, in order, while later questions are under way.

        Equal requests share one answer. That goes for a failure too, as it may have been paid for.
        """
        pool, cancelled = ThreadPoolExecutor(self._concurrency), threading.Event()
        asked: WeakValueDictionary[str, Future[Judgement]] = WeakValueDictionary()
        failed = set()  # keeps them in `asked`; other answers are found in the store

        def submit(question: Question) -> Future[Judgement]:
            system, user = self._instructions, question.message(self._neighbours)
            messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
            key = digest(request := self._parameters | {"messages": messages})
            asked[key] = future = asked.get(key) or pool.submit(self._judgement, question, request, cancelled)
            return future

        try:
            for item, future in _read_ahead((item, question and submit(question)) for item, question in items):
                judgement = future.result() if future else None
                if judgement and judgement.failure:
                    failed.add(future)
                    self.usage.failures[judgement.failure] += 1
                elif judgement:
                    self.usage.verdicts += 1
                yield item, judgement
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)  # it waits for the replies that are being paid for, and stores them

    def _judgement(self, question: Question, request: dict[str, Any], cancelled: threading.Event) -> Judgement:
        key, texts, usage = digest(request), (question.segment.source or "", question.translation), self.usage
        if (reply := self.store.get(key)) and not ((stored := reply.judgement(*texts)).failure and self._ask_again):
            with self._lock:
                usage.stored += 1
            return stored
        if self._server is None:
            usage.unsent[key] = request
            return Judgement(failure="no reply is stored, and no request was sent")
        try:
            reply = self._server.complete(request, cancelled)
        except NoReply as error:
            return Judgement(failure=str(error))
        self.store.put(key, reply)
        with self._lock:
            usage.replies += 1
            usage.input_tokens += reply.input_tokens
            usage.output_tokens += reply.output_tokens
        return reply.judgement(*texts)


def _read_ahead(items: Iterable[_T]) -> Iterator[_T]:
    waiting: deque[_T] = deque()
    for item in items:
        waiting.append(item)
        if len(waiting) > _READ_AHEAD:
            yield waiting.popleft()
    yield from waiting
