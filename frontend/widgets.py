"""Widgets for long lists of choices."""

from typing import Any

from django import forms
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

TICK = '<div><label><input type="checkbox" name="{}" value="{}"{}> {}</label></div>'


class ManyTicks(forms.CheckboxSelectMultiple):
    """Django's own renders three templates for each choice, which takes 0.2 s for a thousand."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        ticked = set(self.format_value(value))
        choices: Any = self.choices
        rows = ((name, key, " checked" * (str(key) in ticked), text) for key, text in choices)
        ticks = format_html_join("\n", TICK, rows)
        return format_html('<div id="{}">{}</div>', (attrs or {}).get("id", name), ticks)
