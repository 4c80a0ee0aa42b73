"""Widgets for long lists of choices."""

from typing import Any

from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

TICK = '<div><label><input type="checkbox" name="{}" value="{}"{}> {}</label></div>'
OPTION = '<option value="{1}"{2}>{3}</option>'


class ManyTicks(forms.CheckboxSelectMultiple):
    """Django's own renders three templates for each choice, which takes 0.2 s for a thousand."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        ticks = _rows(self, TICK, name, value, " checked")
        return format_html('<div id="{}">{}</div>', (attrs or {}).get("id", name), ticks)


class ManyOptions(forms.Select):
    """Likewise."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        options = _rows(self, OPTION, name, value, " selected")
        own = flatatt({"name": name, **self.build_attrs(self.attrs, attrs)})
        return format_html("<select{}>{}</select>", own, options)


def _rows(widget: Any, row: str, name: str, value: Any, mark: str) -> SafeString:
    chosen = set(widget.format_value(value))
    rows = ((name, key, mark * (str(key) in chosen), text) for key, text in widget.choices)
    return format_html_join("\n", row, rows)
