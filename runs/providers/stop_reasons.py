"""What a reply's stop reason means. Gateways pass on the makers' words, so one table serves every protocol."""

from enum import Enum, auto


class Ending(Enum):
    COMPLETE = auto()
    CUT_OFF = auto()
    REFUSED = auto()
    FAULTY = auto()  # the text is no answer, however well it parses
    ACCOUNT_CLOSED = auto()
    UNKNOWN = auto()


REASONS = {
    Ending.COMPLETE: "stop end_turn stop_sequence eos eos_token",
    Ending.CUT_OFF: "length max_tokens model_length model_context_window_exceeded pause_turn continuation",
    Ending.REFUSED: (
        "refusal content_filter content_filtered guardrail_intervened sensitive safety recitation language blocklist "
        "prohibited_content spii model_armor escalation"
    ),
    Ending.FAULTY: (
        "schema_enforcement_failed error abort cancelled network_error insufficient_system_resource repetition other "
        "malformed_response malformed_function_call unexpected_tool_call tool_use tool_calls function_call"
    ),
    Ending.ACCOUNT_CLOSED: "pup_limited_disabled",
}


def ending_of(reason: object) -> Ending:
    if not reason:  # some servers give none for a reply that is whole
        return Ending.COMPLETE
    for ending, reasons in REASONS.items():
        if str(reason).lower() in reasons.split():
            return ending
    return Ending.UNKNOWN


def fault_in(reason: object) -> str:
    return f"The reply was discarded: the server ended it with the stop reason {str(reason)[:100]}."
