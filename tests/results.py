from steerableplex.evaluation.result import Result
from steerableplex.evaluation.suite import call_folders, last_tries


def load_calls(root):
    """The last try of every call under the folder."""
    return last_tries(map(Result.read, call_folders(root)))
