"""Accounts, their roles and their tokens."""

import base64
import json
import re
import secrets
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import parse_qsl

from .messages import Refusal, json_reply

VIEWER = "roles/storage.objectViewer"
WRITER = "roles/storage.objectUser"
COMPUTE_VIEWER = "roles/compute.viewer"
SECRET_ACCESSOR = "roles/secretmanager.secretAccessor"
INSTANCE_ADMIN = "roles/compute.instanceAdmin.v1"
ACCOUNT_USER = "roles/iam.serviceAccountUser"
TPU_ADMIN = "roles/tpu.admin"
LOG_WRITER = "roles/logging.logWriter"
LOG_VIEWER = "roles/logging.viewer"


def _decode(part):
    return base64.urlsafe_b64decode(part + "=" * (-len(part) % 4))


def documented_roles(who):
    """Accounts have what the manual tells admins to grant, and no more."""
    manual = (Path(__file__).parents[2] / "docs/deploying.md").read_text()
    rows = "".join(line for line in manual.splitlines() if line.startswith(f"| {who}"))
    return set(re.findall(r"roles/[\w.]+", rows))


class Identity:
    def __init__(self):
        # No name is an e-mail address: gcloud would look up its host.
        self.roles = {
            "admin": {VIEWER} | documented_roles("You"),
            "node-account": documented_roles("Every VM"),
            "controller-account": documented_roles("Every VM") | documented_roles("Controllers"),
        }
        self.tokens = {}
        self.refresh_tokens = {}  # token: account
        self.public_keys = {}  # account: PEM

    def token_for(self, account):
        token = "ya29." + secrets.token_urlsafe(24)
        self.tokens[token] = account
        return token

    def grant(self, account):
        return json_reply(
            {"access_token": self.token_for(account), "expires_in": 3599, "token_type": "Bearer"}
        )

    def require(self, request, *roles):
        account = self.tokens.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        if account is None:
            raise Refusal(401, "Invalid Credentials", "authError")
        if set(roles) - self.roles[account]:
            raise Refusal(403, "The caller does not have permission", "forbidden")

    def exchange(self, request):
        """POST /token, for a refresh token or a signed JWT."""
        form = dict(parse_qsl(request.body.decode()))
        account = None
        if form.get("grant_type") == "refresh_token" and {"client_id", "client_secret"} <= set(
            form
        ):
            account = self.refresh_tokens.get(form["refresh_token"])
        elif form.get("grant_type") == "urn:ietf:params:oauth:grant-type:jwt-bearer":
            account = self._signer_of(form["assertion"])
        if account is None:
            return json_reply({"error": "invalid_grant", "error_description": "Bad grant"}, 400)
        return self.grant(account)

    def _signer_of(self, jwt):
        header, body, signature = jwt.split(".")
        claims = json.loads(_decode(body))
        with tempfile.NamedTemporaryFile() as key, tempfile.NamedTemporaryFile() as sig:
            for file, content in (
                (key, self.public_keys[claims["iss"]]),
                (sig, _decode(signature)),
            ):
                file.write(content)
                file.flush()
            verify = ["openssl", "dgst", "-sha256", "-verify", key.name, "-signature", sig.name]
            signed = subprocess.run(verify, input=f"{header}.{body}".encode(), capture_output=True)
        valid = (
            signed.returncode == 0
            and json.loads(_decode(header))["alg"] == "RS256"
            and claims["aud"] == "https://oauth2.googleapis.com/token"
            and claims["iat"] <= time.time() < claims["exp"] <= claims["iat"] + 3600
        )
        return claims["iss"] if valid else None
