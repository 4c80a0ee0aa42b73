"""What goes into the log."""

import logging

from trials.outages import outage


class BriefOutages(logging.Filter):
    """Every request fails alike during an outage, so each gets a line and no traceback."""

    def filter(self, record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        if cause := outage(error):
            reason = str(error).partition("\n")[0]
            record.msg, record.args = "%s: %s (%s)", (record.getMessage(), cause, reason)
            record.exc_info = record.exc_text = None
        return True
