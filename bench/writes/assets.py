"""Providers, credentials, hooks, skills and bots."""

from bench.doors import Fields
from bench.props import HANDLER, INSTALL, Props, at, name


def _trial(p: Props) -> Fields:
    subject = {"input": p.arguments()}
    return HANDLER | {"subject": subject, "_sample": p.json_file(subject), "_file": p.hook()["_file"]}


REQUESTS = {
    **at(
        lambda p: {"name": name(), "profile": p.profile()},
        "POST /v1/providers",
        "POST /console/do/add-provider",
        "hub provider add {name} --profile {profile} --yes",
    ),
    **at(
        Props.changed_provider,
        "POST /v1/providers/{id}/refresh",
        "POST /console/do/refresh-provider",
        "hub provider refresh {_name} --yes",
    ),
    **at(
        Props.provider,
        "POST /v1/assets/{id}/disable",
        "POST /console/do/disable",
        "hub provider disable {_name}",
    ),
    **at(
        lambda p: p.disabled(p.provider()),
        "POST /v1/assets/{id}/activate",
        "POST /console/do/activate",
        "hub provider activate {_name}",
    ),
    **at(
        lambda p: p.provider(credential=name()) | {"credential": name()},
        "POST /v1/providers/{id}/credential",
        "POST /console/do/set-credential",
        "hub credential set {_name} < {credential}",
    ),
    **at(
        lambda p: p.provider(credential=name()),
        "POST /v1/providers/{id}/credential/remove",
        "POST /console/do/remove-credential",
        "hub credential remove {_name}",
    ),
    **at(
        lambda p: {"scope": "main", "name": p.oauth_provider["_name"]}, "POST /console/connect/{scope}/{name}"
    ),
    **at(
        lambda p: p.oauth_provider, "POST /v1/providers/{id}/credential/login", "hub credential login {_name}"
    ),
    **at(lambda p: {"profile": p.oauth_profile()}, "POST /v1/credentials/logins"),
    **at(lambda _: {}, "POST /v1/signing-key/rotate", "hub credential rotate-key"),
    **at(
        Props.hook,
        "POST /v1/hooks",
        "hub hook add {name} {_file} --event {event} --language {language} --tool none.*",
    ),
    **at(
        _trial,
        "POST /v1/hooks/test",
        "hub hook test {_file} @{_sample} --event {event} --language {language}",
    ),
    **at(lambda p: p.asset("/hooks", p.hook()), "hub hook disable {_name}"),
    **at(lambda p: p.disabled(p.asset("/hooks", p.hook())), "hub hook activate {_name}"),
    **at(Props.installable, "hub asset disable {_name}", "hub connect opencode --dir {_folder}"),
    **at(lambda p: p.disabled(p.installable()), "hub asset activate {_name}"),
    **at(lambda p: p.done(INSTALL, p.installable()), "hub uninstall {_name} --dir {_folder}"),
    **at(Props.bot, "POST /v1/bots", "hub bot add {name} --skill {skill} --on-webhook --worker {worker}"),
    **at(
        Props.running_bot,
        "POST /v1/bots/{id}/secret",
        "POST /console/do/renew-bot-secret",
        "hub bot secret {_name}",
        "hub bot disable {_name}",
    ),
    **at(
        lambda p: p.disabled(p.running_bot()),
        "POST /v1/bots/{id}/activate",
        "POST /console/do/activate-bot",
        "hub bot activate {_name}",
    ),
    **at(lambda p: p.event(p.running_bot()), "POST /v1/bots/{id}/events"),
}
