"""The optional parameters of a chat request, and how they adapt to what an endpoint accepts."""

from dataclasses import dataclass, replace
from typing import Any, Self

from kbcrawler.providers.extra_body import with_extra_body
from kbcrawler.providers.llm_errors import ModelError, OverTokenLimit, Rejected, ThoughtTooLong
from kbcrawler.providers.llm_settings import ModelSettings

Fields = dict[str, Any]

# The most tokens requested for a reply, whatever the size of the context.
_LONGEST_REPLY = 16_000
# With less room than this, a shorter prompt is the better remedy.
_SHORTEST_REPLY = 1000
_REPLY_LIMITS = ("max_tokens", "max_completion_tokens")
_THINKING_FIELDS = {
    "thinking",
    "think",
    "enable_thinking",
    "reasoning",
    "reasoning_effort",
    "chat_template_kwargs",
}
_NO_EFFORT = {"reasoning_effort": "none"}
_LOW_EFFORT = {"reasoning_effort": "low"}


@dataclass(frozen=True)
class Parameters:
    """The optional parameters of a chat request.

    `own` are kbcrawler's, which are dropped if the endpoint rejects them. `extra` are the user's,
    which never are.

    `thinking` lists the ways of limiting a model's thinking that are left to try, the current
    one first. Thinking counts against the reply's length, and copying quotes needs none.
    `usual_room` is the reply's length for later prompts, after a long one has left it less.
    """

    own: Fields
    extra: Fields
    thinking: tuple[Fields, ...]
    usual_room: int | None = None

    @classmethod
    def initial(cls, settings: ModelSettings) -> Self:
        """Choose the parameters for the first request."""
        extra = settings.extra_body
        own: Fields = {
            # Not `json_schema`: Z.ai accepts it and answers in another shape.
            "response_format": {"type": "json_object"},
            "temperature": 0,
        }
        if extra.keys().isdisjoint(_REPLY_LIMITS):
            own["max_tokens"] = min(settings.context_tokens // 2, _LONGEST_REPLY)
        thinking: tuple[Fields, ...]
        if extra.keys() & _THINKING_FIELDS:
            thinking = ({},)
        elif settings.is_ollama:
            thinking = (_NO_EFFORT, _LOW_EFFORT, {})
        elif settings.name.lower().startswith("glm"):
            thinking = ({"thinking": {"type": "disabled"}}, _LOW_EFFORT, {})
        else:
            thinking = ({}, _NO_EFFORT, _LOW_EFFORT, {})
        return cls({name: own[name] for name in own if name not in extra}, extra, thinking)

    def fields(self) -> Fields:
        """Return what to send beside the model's name and the messages."""
        return with_extra_body(self.own | self.thinking[0], self.extra)

    def for_next_prompt(self) -> Self:
        """Return these parameters with the usual reply length restored."""
        room = dict.fromkeys(self.own.keys() & _REPLY_LIMITS, self.usual_room)
        return replace(self, own=self.own | room) if self.usual_room else self

    def after(self, error: ModelError) -> Self | None:
        """Return parameters that may avoid `error`, or None if there are none.

        Each step removes or lowers something, so a series of them ends.
        """
        if isinstance(error, OverTokenLimit):
            return self._with_shorter_reply(error)
        if isinstance(error, ThoughtTooLong) and any(self.thinking[1:]):
            return replace(self, thinking=self.thinking[1:])
        if isinstance(error, Rejected):
            return self._without_rejected(error.body)
        return None

    def _with_shorter_reply(self, error: OverTokenLimit) -> Self | None:
        for name in self.own.keys() & _REPLY_LIMITS:
            usual = self.usual_room or min(self.own[name], error.limit // 2)
            room = min(self.own[name] - (error.requested - error.limit), usual)
            if room >= _SHORTEST_REPLY:
                return replace(self, own=self.own | {name: room}, usual_room=usual)
        return None

    def _without_rejected(self, complaint: str) -> Self | None:
        kept = {name: value for name, value in self.own.items() if name not in complaint}
        if kept != self.own:
            if "max_tokens" in self.own.keys() - kept and "max_completion_tokens" in complaint:
                kept["max_completion_tokens"] = self.own["max_tokens"]
            return replace(self, own=kept)
        # Not every endpoint names the field that it rejects, and these are the least standard.
        return replace(self, thinking=self.thinking[1:]) if self.thinking[0] else None
