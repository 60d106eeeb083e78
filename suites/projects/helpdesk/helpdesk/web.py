"""What the web server hands over."""

from dataclasses import dataclass, field


@dataclass
class Request:
    user: str
    path: str
    fields: dict[str, str] = field(default_factory=dict)

    def clean(self, name: str) -> str:
        """A form field, tidied up."""
        return " ".join(self.fields.get(name, "").split())[:200]

    def choice(self, name: str, options: dict[str, str], default: str) -> str:
        return options.get(self.clean(name), default)
