from playwright.sync_api import expect

from hub.client.approvals import Approvals
from hub.client.providers import Providers
from hub.client.tasks import Tasks
from hub.client.tools import Tools
from store.jsontext import sha256
from tests.hub.console.browser.demo import sign_in
from tests.hub.console.browser.tour import refusal


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def propose(demo, name):
    return Providers(demo.member).add(name, "up")


def test_a_wrong_password_is_told_and_the_right_one_opens_the_page_asked_for(window, demo):
    page = window(None, "/console/tools?q=handbook")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill("not the password")
    press(page, "Sign in")
    expect(page.locator(".outcome")).to_contain_text("UNAUTHENTICATED")

    sign_in(page, "admin", demo.password)
    expect(page.locator("tbody a")).to_have_text(["handbook.list", "handbook.read", "handbook.search"])
    assert page.evaluate("document.cookie") == ""


def test_a_provider_is_proposed_and_approved_and_its_tool_leaves_evidence(window):
    page = window("admin", "/console/resources/providers")
    page.get_by_text("Propose a provider").click()
    page.get_by_label("Name").first.fill("docs")
    page.get_by_label("Profile").fill("handbook")
    press(page, "Propose")
    expect(page.locator(".card")).to_contain_text("an administrator other than you decides it")

    reviewer = window("reviewer", page.url)
    expect(reviewer.locator(".diff")).to_contain_text('"name": "search"')
    press(reviewer, "Approve")
    expect(page.locator(".card")).to_contain_text("Already handled by reviewer")

    page.goto("/console/tools/docs.search")
    page.get_by_label("query").fill("failover")
    press(page, "Call")
    expect(page.locator("#side")).to_contain_text("promote the replica")
    page.get_by_role("link", name="Open the evidence").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    expect(page.locator("#side")).to_contain_text(sha256(download.value.path().read_bytes()))


def test_of_two_reviewers_on_one_card_the_second_learns_who_was_first(window, demo):
    approval_id = propose(demo, "raced")["approvalId"]
    address = f"/console/approvals/{approval_id}"
    first, second = window("reviewer", address), window("admin", address)
    held = []
    second.route("**/do/decide", lambda route: held.append(route))
    with second.expect_request("**/do/decide"):
        press(second, "Decline")
    press(first, "Approve")
    expect(second.locator(".card")).to_contain_text("Already handled by reviewer: approved")

    with second.expect_response("**/do/decide") as answer:
        held[0].continue_()
    assert answer.value.status == 409
    assert Approvals(demo.admin).show(approval_id)["status"] == "approved"


def test_a_card_that_heard_no_news_is_read_again_before_a_decision_is_sent(window, demo):
    proposal = propose(demo, "unheard")
    address = f"/console/approvals/{proposal['approvalId']}"
    page, sent = window("admin"), []
    page.add_init_script("window.EventSource = class { addEventListener() {} }")
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    with page.expect_response(lambda reply: address in reply.url and reply.request.resource_type == "fetch"):
        page.goto(address)
    demo.approve(proposal)

    press(page, "Decline")
    expect(page.locator(".card")).to_contain_text("Already handled by reviewer")
    assert not sent


def test_the_refusals_link_confirms_an_agents_call(window, demo):
    call = Tools(demo.member).call
    page = window("member", refusal(call, "up.destroy", {"value": "by link"})["link"])
    expect(page.locator(".card pre")).to_contain_text('"value": "by link"')
    press(page, "Confirm")
    expect(page.locator(".card")).to_contain_text("Confirmed.")
    assert "by link" not in demo.upstream.effects

    call("up.destroy", {"value": "by link"})
    assert demo.upstream.effects.count("by link") == 1
    expect(page.get_by_text("Nothing waits here")).to_be_visible()


def test_a_call_from_the_form_runs_only_with_the_arguments_that_were_confirmed(window, demo):
    page = window("member", "/console/tools/up.destroy")
    page.get_by_label("value").fill("seen")
    press(page, "Call")
    expect(page.locator(".outcome").first).to_contain_text("asks for your confirmation")
    page.get_by_label("value").fill("changed")
    press(page, "Confirm and go on")
    expect(page.locator(".outcome").first).to_contain_text("CONFIRMATION_STALE")

    press(page, "Call")
    press(page, "Confirm and go on")
    expect(page.locator("#side")).to_contain_text("delivered")
    assert [effect for effect in demo.upstream.effects if effect in ("seen", "changed")] == ["changed"]


def test_an_unknown_is_reconciled_with_a_statement(window, demo):
    task_id = refusal(Tools(demo.member).call, "up.fail", {"how": "garbage"})["taskId"]
    page = window("member", "/console/resources")
    page.locator("tbody").get_by_role("link", name="up.fail").click()
    page.get_by_label("say how you know").fill("The ticket is there.")
    press(page, "It happened")
    expect(page.locator(".card")).to_contain_text("Already handled by member: the write happened")
    assert Tasks(demo.member).show(task_id)["reconciliation"]["statement"] == "The ticket is there."


def test_work_is_handed_over_and_its_question_answered(window):
    page = window("member")
    page.get_by_label("Title").fill("Greet someone")
    page.get_by_label("Tool", exact=True).fill("up.ask")
    page.get_by_label("Input as JSON").fill('{"message": "Whom?"}')
    press(page, "Hand over")
    page.locator(".card").get_by_label("name").fill("Ada")
    press(page, "Respond")
    expect(page.locator("#side")).to_contain_text("hello Ada")


def test_a_page_that_was_offline_catches_up_and_keeps_what_was_typed(window, demo):
    page = window("reviewer")
    page.get_by_label("Title").fill("Half a thought")
    page.context.set_offline(True)
    expect(page.get_by_role("status")).to_contain_text("offline")
    propose(demo, "meanwhile")

    page.context.set_offline(False)
    expect(page.locator("#page")).to_contain_text("Provider meanwhile")
    expect(page.get_by_role("status")).to_contain_text("synced")
    expect(page.get_by_label("Title")).to_have_value("Half a thought")
    expect(page.get_by_label("Title")).to_be_focused()


def test_six_tabs_share_one_stream_and_wait_when_the_sign_in_ends(window, demo):
    first = window(None)
    streams = []
    first.context.on("request", lambda request: request.url.endswith("/stream") and streams.append(request))
    sign_in(first, "reviewer", demo.password)
    tabs = [first.context.new_page() for _ in range(5)]
    for tab in tabs:
        tab.goto("/console/approvals")
    propose(demo, "everywhere")
    for tab in tabs:
        expect(tab.locator("#page")).to_contain_text("Provider everywhere")
    assert len(streams) == 1

    press(first, "Sign out")
    expect(tabs[0].get_by_role("status")).to_contain_text("your sign-in has expired")
    expect(tabs[0].get_by_label("Password")).to_have_count(0)
    expect(tabs[0].locator("#page")).to_contain_text("Provider everywhere")


def test_an_invitations_link_lets_the_newcomer_in(window, demo):
    page = window("admin", "/console/settings")
    page.get_by_text("Invite someone").click()
    page.get_by_label("Username").fill("newcomer")
    press(page, "Invite")
    link = page.locator(".outcome code").inner_text()
    demo.approve(Approvals(demo.admin).list("pending")[-1])

    newcomer = window(None, link)
    newcomer.get_by_label("New password").fill("a long enough password")
    press(newcomer, "Join")
    expect(newcomer.locator("footer")).to_contain_text("newcomer")


def test_a_private_upload_of_html_is_shown_as_its_text(window):
    page, content = window("member", "/console/materials"), b"<h1>Runbook</h1>\r\n"
    chooser = page.get_by_label("File to upload")
    chooser.set_input_files({"name": "a b.html", "mimeType": "text/html", "buffer": content})
    page.get_by_label("Only for me").check()
    press(page, "Upload")
    expect(page.locator("h1")).to_have_text("a b.html")
    expect(page.locator(".head")).to_contain_text("private")
    expect(page.locator("pre")).to_have_text("<h1>Runbook</h1>")
    expect(page.locator("#side")).to_contain_text(sha256(content))


def test_a_write_whose_answer_a_proxy_lost_is_sent_again_and_happens_once(window, demo):
    def lose_answer(route):
        route.fetch(max_redirects=0)
        route.fulfill(status=504, body="Gateway Timeout")

    page = window("member", "/console/tools/up.write")
    page.route("**/do/call", lose_answer, times=1)
    page.get_by_label("value").fill("only once")
    press(page, "Call")
    expect(page.locator(".outcome").first).to_contain_text("safe to send this again")
    press(page, "Call")
    expect(page.locator("#side")).to_contain_text("delivered")
    assert demo.upstream.effects.count("only once") == 1


def test_a_page_outlasts_a_busy_hub_and_names_whoever_is_signed_in_now(window, demo):
    page = window("member", "/console/work")
    page.get_by_label("Title").fill("Half a thought")
    page.route("**/console/work", lambda route: route.fulfill(status=429))
    page.evaluate("dispatchEvent(new Event('online'))")
    expect(page.get_by_role("status")).to_contain_text("offline")
    expect(page.get_by_label("Title")).to_have_value("Half a thought")

    [cookie] = page.context.cookies()
    page.context.add_cookies([cookie | {"value": demo.reviewer.token}])
    page.unroute("**/console/work")
    page.evaluate("dispatchEvent(new Event('online'))")
    expect(page.locator("footer")).to_contain_text("reviewer")
