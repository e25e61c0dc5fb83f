"""Follows which model a thread uses, and whether with the 1M window."""

from msgspec import Struct

from brimful.model.catalog import base_model, find_model, has_1m_suffix
from brimful.redact import shown


class Choice(Struct, array_like=True, gc=False):
    """Each method says whether the thread has switched to another model or window."""

    model: str | None = None
    asked: str | None = None  # the id that the client asks for, which a gateway may map to `model`
    long: bool | None = None  # None where no record says
    mentioned: bool = False  # `long` rests only on a record that named this model with [1m]

    def _is_other(self, model: str) -> bool:
        return self.model is not None and base_model(model) != base_model(self.model)

    def ask(self, model: str) -> bool:
        """The client recorded the id that it asks for."""
        long = has_1m_suffix(model)
        switched = self.long is not None and long != self.long
        if self.asked is None or base_model(model) != base_model(self.asked):
            switched |= self._is_other(model)
            self.model = shown(model[:-4] if long else model)
        self.asked, self.long, self.mentioned = shown(model), long, False
        return switched

    def serve(self, model: str) -> bool:
        """This model answered."""
        # An alias that is answered by the model behind it is no change of model.
        resolves = self.model == self.asked and not find_model(self.asked)
        switched = self._is_other(model) and not resolves
        self.model = shown(model)
        if switched and self.mentioned:
            self.long, self.mentioned = None, False
        return switched

    def choose(self, model: str | None, long: bool) -> bool:
        """The user ran /model. It applies to the next request, so the limit changes at once."""
        switched = long != bool(self.long)
        if model and (self.model is None or self._is_other(model)):
            switched |= self.model is not None
            self.model = self.asked = shown(model)
        if switched:
            self.long, self.mentioned = long, False
        return switched

    def mention(self, model: str) -> None:
        """Some record names a model. Responses never carry [1m], so this may be the only sign."""
        if self.long is None and self.model and has_1m_suffix(model) and not self._is_other(model):
            self.long = self.mentioned = True
