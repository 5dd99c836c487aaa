"""SIP's statuses, in our own words: the agent's may repeat the address."""

PHRASES = {
    200: "OK",
    202: "Accepted",
    300: "Multiple Choices",
    301: "Moved Permanently",
    302: "Moved Temporarily",
    400: "Bad Request",
    401: "Unauthorized",
    402: "Payment Required",
    403: "Forbidden",
    404: "Not Found",
    405: "Method Not Allowed",
    407: "Proxy Authentication Required",
    408: "Request Timeout",
    410: "Gone",
    420: "Bad Extension",
    480: "Temporarily Unavailable",
    481: "Call Does Not Exist",
    484: "Address Incomplete",
    486: "Busy Here",
    487: "Request Terminated",
    488: "Not Acceptable Here",
    500: "Server Internal Error",
    502: "Bad Gateway",
    503: "Service Unavailable",
    504: "Server Time-out",
    600: "Busy Everywhere",
    603: "Decline",
    604: "Does Not Exist Anywhere",
    606: "Not Acceptable",
    607: "Unwanted",
    608: "Rejected",
}


def refusal(status: int, has_login: bool) -> str:
    """Why an INVITE failed, with the way out."""
    match status:
        case 401 | 407 if not has_login:
            advice = "It wants a login: give USER:PASSWORD as the token."
        case 401 | 407:
            advice = "It did not take the login. Check the user and the password."
        case 403:
            advice = 'Check the login, and that this caller ID (the parameter "from") may call that number.'
        case 404 | 484 | 604:
            advice = "Check the name or the number before the @."
        case 488 | 606:
            advice = "We offer only G.711 over plain RTP, without SRTP."
        case _ if 300 <= status < 400:
            advice = "A redirect is not followed. Give the address that it leads to."
        case _:
            advice = ""
    named = f"{status} {PHRASES.get(status, '')}".strip()
    return f"it answered SIP {named}. {advice}".strip()
