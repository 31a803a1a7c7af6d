"""Where a request goes, and which key may go with it.

A vendor's key goes only to the vendor, or to a URL that the user paired with it: by naming the key's variable beside
the URL, or by setting the vendor's own pair of variables.
"""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from mcq_robust.core.design import Responder
from mcq_robust.core.errors import InputError
from mcq_robust.core.experiment import ModelSpec
from mcq_robust.models.base import Vendor
from mcq_robust.readers.decoding import open_text

_BILLING_HOSTS = (
    ".api.openai.com",
    ".api.anthropic.com",
    ".generativelanguage.googleapis.com",
    ".ntruss.com",
    ".openai.azure.com",
)
NO_KEY = "no-key"
"""For SDKs, which would otherwise look for a key in the environment."""


def _from_dotenv() -> dict[str, str | None]:
    if not Path(".env").is_file():
        return {}
    from dotenv import dotenv_values

    with open_text(Path(".env")) as file:
        return dotenv_values(stream=file)


def setting(name: str) -> str | None:
    """From the environment, or else from `.env` in the working folder."""
    return os.environ.get(name, "").strip() or (_from_dotenv().get(name) or "").strip() or None


def known_keys() -> list[str]:
    settings = (*os.environ.items(), *_from_dotenv().items())
    return [value.strip() for name, value in settings if value and re.search("(API_KEY|_TOKEN|_SECRET)$", name)]


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower()


def endpoint_of(spec: ModelSpec, vendor: Vendor) -> str:
    url = (spec.base_url or setting(vendor.url_variable) or vendor.url).strip().rstrip("/")
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in url
    except ValueError:
        is_valid = False
    # The URL is stored and shown, so this message comes first and does not repeat it.
    if re.search(r"//[^/]*@|\?", url):
        raise InputError(
            f"{spec.name}: the base URL holds a password or a query, which would be stored with the run. "
            "Put the key in a variable, and name that with --api-key-env."
        )
    if not is_valid:
        raise InputError(f"{spec.name}: {url!r} is not a URL. Write it like --base-url http://127.0.0.1:8000/v1.")
    return url.removesuffix(vendor.added_path)


def sends_a_bill(endpoint: str) -> bool:
    return f".{urlsplit(endpoint).hostname}".endswith(_BILLING_HOSTS)


def key_of(responder: Responder, vendor: Vendor) -> str | None:
    origin = _origin(responder.endpoint or "")
    is_vendor = origin == _origin(vendor.url)
    if responder.spec.api_key_env:
        variables: tuple[str, ...] = (responder.spec.api_key_env,)
    elif is_vendor or origin == _origin(setting(vendor.url_variable) or ""):
        variables = vendor.key_variables
    else:
        return None
    key = next(filter(None, map(setting, variables)), None)
    if not key and (is_vendor or responder.spec.api_key_env):
        raise InputError(f"{responder.label} needs a key. Set {' or '.join(variables)}, in the environment or in .env.")
    if key and not re.fullmatch(r"[!-~]+", key):
        raise InputError(f"{responder.label}: the key in {' or '.join(variables)} holds a space or an odd character.")
    return key


def check_key_variable(spec: ModelSpec) -> None:
    """People paste the key itself here, and the setting is stored with the run."""
    name = spec.api_key_env
    if name and not (re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) or (name.isidentifier() and setting(name))):
        raise InputError(f"{spec.name}: --api-key-env takes the name of a variable, such as MY_KEY, and not the key.")
