#!/usr/bin/env node
// The status page in a real browser.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { runTests, screenshot } from "./stage.mjs";

const PHONE = { viewport: { width: 320, height: 640 }, deviceScaleFactor: 2, isMobile: true };

const shows = (page, selector, text) =>
  page.locator(selector).filter({ hasText: text }).first().waitFor();
const names = (page) => page.locator("tbody .name").allTextContents();
const row = (page, name) => page.locator("tbody tr").filter({ hasText: name }).first();
const brightness = (page) =>
  page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));

async function assertFitsItsWidth(page) {
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  assert.equal(width, page.viewportSize().width);
  const spilling = await page.evaluate(() =>
    [...document.querySelectorAll(".card, .card dl, dd, td, .lead")]
      .filter((element) => element.scrollWidth > element.clientWidth + 1)
      .map((element) => element.textContent),
  );
  assert.deepEqual(spilling, []);
}

const banner = (page, level, text) => shows(page, `#verdict[data-level="${level}"]`, text);
const redRow = (page, name, text) =>
  row(page, name).filter({ has: page.locator('.name[data-level="bad"]'), hasText: text }).waitFor();

async function signIn(page, token) {
  await page.fill("#token", token);
  await page.keyboard.press("Enter");
}

/** Playwright keeps every page visible, so this says otherwise as the browser would. */
const setHidden = (page, hidden) =>
  page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);

/** Leaves screenshots in light and dark, wide and narrow. */
async function portray(page, name) {
  const size = page.viewportSize();
  for (const [screen, viewport] of [["phone", PHONE.viewport], ["desktop", size]]) {
    await page.setViewportSize(viewport);
    await assertFitsItsWidth(page);
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      await screenshot(page, `${name}-${screen}-${colorScheme}`);
    }
  }
}

/** Asks for each path ten times a second, in waves, for as long as `body` runs. */
async function underLoad(stage, counts, body) {
  let running = true;
  const load = (async () => {
    for (let tick = 0; running; tick++) {
      for (const [path, count] of Object.entries(counts)) {
        const wave = 1 + 0.4 * Math.sin(tick / 11 + path.length);
        await stage.get(`${path}?count=${Math.ceil(count * wave)}`);
      }
      await sleep(100);
    }
  })();
  await body().finally(() => (running = false));
  await load;
}

await runTests({
  async a_busy_node_shows_rates_buffers_and_runway_on_any_screen(stage) {
    await stage.useMysql();
    stage.addTags("orders", "--step", "2000000", "--start", "48100000", "--description", "Checkout");
    stage.addTags("messages", "--step", "9000000", "--start", "7300000000", "--description", "Chat");
    stage.addTags("coupons", "--step", "400000", "--description", "Printed on vouchers");
    stage.addTags("invoices", "--start", "100000", "--description", "Monthly billing run");
    await stage.startNode("--name", "shop", "--snowflake-worker", "3");
    const counts = {
      "/api/segment/get/orders": 120,
      "/api/segment/get/messages": 900,
      "/api/opaque/get/coupons": 9,
    };
    await underLoad(stage, counts, async () => {
      const page = await stage.open({ colorScheme: "light" });
      const phone = await stage.open(PHONE);
      await shows(page, "#explanation", /could serve for \d+ (min|h); the tag .*messages/);
      await shows(page, "#headline", "IDs are flowing");
      await page.waitForFunction(() => {
        const line = document.querySelector("tbody tr:nth-child(3) .plot :last-child");
        return line.getAttribute("d").split(" ").length >= 4;
      });
      assert.deepEqual(await names(page), ["coupons", "messages", "orders", "invoices"]);
      assert.match(await row(page, "orders").innerText(), /of 2M \+ 0 spare\s+\d+ (min|h)/);
      assert.match(await row(page, "invoices").innerText(), /Not in use.*to 99,999/s);
      assert.match(await page.innerText("#snowflake"), /Worker 3 pinned/);
      assert.match(await page.innerText("#store"), /Up [\d.]+ m?s latency/);
      const bar = await row(page, "orders").locator(".current i").boundingBox();
      assert.ok(bar.width > 50);
      assert.ok((await phone.locator("#pasted").boundingBox()).y < 1.5 * PHONE.viewport.height);

      for (const [name, view] of Object.entries({ desktop: page, phone })) {
        await assertFitsItsWidth(view);
        assert.ok((await brightness(view)) > 200);
        await screenshot(view, `${name}-light`);
        await view.emulateMedia({ colorScheme: "dark" });
        assert.ok((await brightness(view)) < 50);
        await screenshot(view, `${name}-dark`);
      }
    });
  },

  async markup_in_names_and_descriptions_stays_text(stage) {
    const markup = '<img src=x onerror="alert(1)"><b>&amp;';
    const tags = [markup, "W".repeat(128), "订单 שלום"];
    const description = `</small><script>alert(2)</script> ${"long ".repeat(40)}`;
    stage.addTags(...tags, "--description", description);
    stage.addTags("nearly-spent", "--start", "8000000000000000000");
    await stage.startNode("--name", "<i>name</i>");
    await stage.get(`/api/segment/get/${encodeURIComponent(markup)}`);
    for (const [name, options] of Object.entries({ desktop: {}, phone: PHONE })) {
      const page = await stage.open(options);
      await shows(page, "tbody", "订单");
      assert.deepEqual(await names(page), ["nearly-spent", ...tags]);
      assert.ok((await row(page, "订单").textContent()).includes(description));
      assert.match(await row(page, "nearly").innerText(), /86\.7%\s+to 7,999,999,999,999,999,999/);
      assert.match(await page.innerText("#headline"), /1 tag with over 80%/);
      assert.match(await page.innerText("#identity"), /^<i>name<\/i>/);
      assert.equal(await page.locator("body img, body script, #identity i").count(), 0);
      await assertFitsItsWidth(page);
      await screenshot(page, `${name}-markup`);
    }
  },

  async each_tag_has_a_command_that_gets_its_id_whatever_its_name(stage) {
    const tags = ["..", "/a//b/", "it's $(false) `false` \\ \"%41\" {x,y} [1-2] ?#!", "订单"];
    stage.addTags("--start", "7", ...tags);
    stage.addTags("coupons");
    await stage.startNode();
    await stage.get("/api/opaque/get/coupons?digits=9");
    const page = await stage.open();
    for (const tag of [...tags, "coupons"]) {
      await row(page, tag).getByText("Get an ID").click();
      const id = stage.shell(await page.innerText("#commands pre"));
      assert.match(id, tag === "coupons" ? /^\d{9}\n$/ : /^7\n$/);
      await page.keyboard.press("Escape");
    }
    await page.click("#add");
    assert.match(stage.shell(await page.innerText("#commands pre")), /\n1\n$/);
    await portray(page, "commands");
  },

  async each_rule_is_shown_with_an_example_and_a_command_that_suits_it(stage) {
    await stage.useMysql();
    const daily = ["--pattern", "SO{YYYY}{MM}{DD}-{000000}", "--restart", "day"];
    stage.addTags("sales", ...daily, "--zone", "Asia/Shanghai");
    stage.addTags("bills", "--keyed", "--max", "9999", "--pattern", "<img src=x>{key}/{0000}");
    stage.addTags("coupons", "--mode", "opaque", "--digits", "12", "--pattern", "{base32}");
    stage.addTags("users", "--max", "2147483647", "--start", "2147483000");
    stage.addTags("edited", "--pattern", "<b>{0}");
    await stage.startNode();
    const page = await stage.open();
    await banner(page, "bad", /users.*99\.9% of its IDs.*tag set --max/s);
    await redRow(page, "users", /to 2,147,482,999 of 2,147,483,647/);
    const ids = {
      sales: /^SO\d{8}-000001\n$/,
      bills: /^<img src=x>example\/0001\n$/,
      coupons: /^[0-9A-Z]{8}\n$/,
      edited: /^<b>1\n$/,
    };
    for (const [tag, id] of Object.entries(ids)) {
      await row(page, tag).getByText("Get an ID").click();
      assert.match(stage.shell(await page.innerText("#commands pre")), id);
      await page.keyboard.press("Escape");
    }

    stage.sql("UPDATE leaf_rule SET pattern = '<i>{0}' WHERE biz_tag = 'edited'");
    await banner(page, "bad", /A rule has stopped.*edited.*<b>\{0\}/s);
    await redRow(page, "edited", /Stopped: .*<b>\{0\}/s);
    const sales = await row(page, "sales").innerText();
    assert.match(sales, /restarts each day · Asia\/Shanghai\s+e\.g\. .SO\d{8}-\d{6}/);
    assert.match(sales, /committed before each answer\s+–\s+every ID needs it\s+–\s+no last ID/);
    assert.match(await row(page, "bills").innerText(), /<img src=x>.*to 1 of 9,999, for the fullest/s);
    assert.equal(await page.locator("body img, .rule *, .problem *").count(), 0);
    await portray(page, "rules");
  },

  async ten_thousand_tags_are_paged_filtered_and_sorted(stage) {
    const tags = Array.from({ length: 10000 }, (_, i) => `tag-${String(i).padStart(5, "0")}`);
    stage.addTags(...tags.slice(1));
    stage.addTags(tags[0], "--description", "Replaced by tag-05000");
    await stage.startNode();
    await stage.get("/api/segment/get/tag-09000");
    const page = await stage.open();
    await shows(page, "#pager", "1–50 of 10,000");
    assert.deepEqual(await names(page), ["tag-09000", ...tags.slice(0, 49)]);
    await page.selectOption("#order", "name");
    await page.click("#next");
    await shows(page, "#pager", "51–100 of 10,000");
    assert.deepEqual(await names(page), tags.slice(50, 100));
    const first = await page.locator("tbody tr").first().boundingBox();
    assert.ok(first.y >= 0 && first.y < page.viewportSize().height);
    await page.reload();
    await shows(page, "#pager", "51–100 of 10,000");
    assert.deepEqual(await names(page), tags.slice(50, 100));
    await screenshot(page, "many-tags");

    await page.fill("#filter", "tag-05000");
    await page.reload();
    await shows(page, "tbody", "tag-05000");
    assert.deepEqual(await names(page), ["tag-05000", "tag-00000"]);
    await page.fill("#filter", "");
    await page.locator("#filter").pressSequentially("TAG-0999");
    await page.waitForFunction(() => document.querySelectorAll("tbody tr").length === 10);
    assert.deepEqual(await names(page), tags.slice(9990));
    await page.fill("#filter", "&limit=%");
    await shows(page, ".note", "No tag matches");
    await page.goto(`${stage.url}/?order=size&offset=-3`);
    await shows(page, "#pager", "1–50 of 10,000");
  },

  async a_newcomer_gets_an_id_with_what_the_empty_page_shows(stage) {
    await stage.startNode();
    const page = await stage.open({}, `${stage.url}/cache`);
    await shows(page, "#no-tags", "tag add orders");
    await portray(page, "no-tags");
    assert.match(stage.shell(await page.innerText("#no-tags pre")), /\n1\n$/);
    await shows(page, "tbody", "orders");
    assert.ok(await page.isHidden("#no-tags"));
  },

  async a_newcomer_to_a_node_with_a_settings_file_and_tokens_gets_one_too(stage) {
    await stage.useMysql();
    const [, url] = stage.settings.splice(2);
    const config = stage.write("leaf.properties", `leaf.db.url=${url}\n`);
    const tokens = stage.write("tokens", "anonymous @status\nthe-shop *\n");
    await stage.startNode("--config", config, "--auth-file", tokens);
    const page = await stage.open();
    await shows(page, "#no-tags", `Set TOKEN to a token whose line in ${tokens}`);
    const commands = await page.innerText("#no-tags pre");
    assert.match(stage.shell(commands, { TOKEN: "the-shop" }), /\n1\n$/);
    assert.ok(await page.isHidden("#sign-out"));
  },

  async a_url_with_a_password_is_asked_for_and_never_shown(stage) {
    await stage.useMysql();
    const url = stage.settings[3];
    await stage.startNode();
    const page = await stage.open();
    await shows(page, "#no-tags", "secrets are not shown");
    assert.ok(!(await stage.get("/api/status")).includes(`${new URL(url).password}@`));
    const commands = await page.innerText("#no-tags pre");
    assert.throws(() => stage.shell(commands), /LEAF_DB_URL: parameter/);
    assert.match(stage.shell(commands, { LEAF_DB_URL: url }), /\n1\n$/);
  },

  async an_outage_under_batch_callers_shows_the_tag_as_run_out(stage) {
    const proxy = await stage.useMysql();
    stage.addTags("orders", "invoices", "refunds", "quiet", "--step", "1000");
    await stage.startNode("--snowflake-worker", "1", "--timeout", "200ms");
    const page = await stage.open();
    await stage.get("/api/segment/get/orders?count=70");
    await stage.get("/api/sequence/get/invoices");
    await shows(page, "tbody", "refunds");
    proxy.kill("SIGUSR1");
    while (!(await stage.get("/api/segment/get/orders?count=70")).includes("unavailable"));
    await stage.get("/api/sequence/get/invoices");
    await stage.get("/api/segment/get/refunds");
    await stage.get("/api/segment/get/mistyped");

    await banner(page, "bad", /some IDs have run out.*invoices.*orders.*refunds.*and 1 more/s);
    await redRow(page, "orders", /[1-9]\d of 1K.*run out.*unavailable/s);
    await redRow(page, "invoices", /failing/);
    await redRow(page, "refunds", /failing/);
    await redRow(page, "mistyped", /Not known to exist/);
    assert.equal((await names(page)).at(-1), "quiet");
    await portray(page, "batch-outage");

    // The callers have fallen silent, but they would fail just the same.
    await redRow(page, "orders", /run out.*” (1[6-9]|[2-9]\d) s ago/s);
    assert.match(await stage.get("/metrics"), /^leaf_tag_runway_seconds{tag="orders"} 0$/m);
    proxy.kill("SIGUSR2");
    await page.waitForFunction(() => !document.querySelector('.name[data-level="bad"]'));
    assert.ok(!(await names(page)).includes("mistyped"));
  },

  async a_look_after_a_long_while_shows_the_recent_rate(stage) {
    stage.addTags("orders", "--step", "100000000");
    await stage.startNode();
    await stage.get("/api/segment/get/orders");
    const page = await stage.open();
    await shows(page, "tbody", "orders");
    await setHidden(page, true);
    await sleep(4000);
    await underLoad(stage, { "/api/segment/range/orders": 100000 }, async () => {
      await sleep(2200);
      // To the page, an hour has passed since its last look.
      await page.route("**/api/status?*", async (route) => {
        const json = await (await route.fetch()).json();
        json.node.clock_ms += 3600000;
        await route.fulfill({ json });
      });
      await setHidden(page, false);
      await page.locator("main:not(.stale)").waitFor();
      assert.match(await row(page, "orders").locator(".rate b").innerText(), /^(\d{3}K|[\d.]+M)$/);
      await page.unrouteAll({ behavior: "ignoreErrors" });
    });
  },

  async a_width_that_only_other_nodes_have_served_is_measured(stage) {
    await stage.useMysql();
    stage.addTags("coupons", "orders");
    await stage.startNode();
    await stage.get("/api/opaque/get/coupons?digits=8");
    await stage.stopNode();
    stage.sql("UPDATE leaf_mark SET high_water = 89100001 WHERE digits = 8");
    await stage.startNode();
    await stage.get("/api/segment/get/orders");
    const page = await stage.open({}, `${stage.url}/?order=used`);
    await banner(page, "bad", /coupons.*opaque, 8 digits.*has used 99%/);
    await redRow(page, "coupons", /Not in use.*99%/s);
    assert.deepEqual(await names(page), ["coupons", "orders"]);
  },

  async a_tag_that_is_used_up_is_named_in_red(stage) {
    stage.addTags("spent", "--start", "9223372036854775800");
    await stage.startNode();
    await stage.get("/api/segment/get/spent?count=7");
    const page = await stage.open();
    await banner(page, "bad", /No IDs are left for .*spent/);
    await redRow(page, "spent", /used up.*100%/s);
    await portray(page, "used-up");
    await stage.get("/api/segment/get/spent");
    await banner(page, "bad", /Requests fail for .*spent.*exhausted/s);
  },

  async a_restored_store_is_held_then_in_doubt_until_the_command_shown_is_run(stage) {
    await stage.useMysql();
    stage.addTags("orders");
    await stage.startNode();
    await stage.get("/api/segment/get/orders");
    await stage.stopNode("SIGKILL");
    // As in last night's dump, loaded on another server for a node with an empty folder.
    stage.sql("UPDATE leaf_node SET seen_ms = seen_ms - 3600000; UPDATE leaf_store SET site = 'old'");
    // The node may have been killed before it listed its worker.
    stage.sql("UPDATE leaf_node SET worker = 7, datacenter = 0");
    stage.settings[1] += " again";
    await stage.startNode("--timeout", "200ms");
    const page = await stage.open();
    await banner(page, "bad", "Reservations are held");
    assert.match(await stage.get("/metrics"), /^leaf_store_held 1$/m);
    await banner(page, "bad", "may be a restored backup");
    assert.match(await stage.get("/api/segment/get/orders"), /unavailable/);
    await redRow(page, "orders", /unavailable/);
    assert.match(await stage.get("/metrics"), /^leaf_store_in_doubt 1$/m);
    await shows(page, "#nodes", "1 node running");
    await shows(page, "#nodes li", new RegExp(`${new URL(stage.url).host}.*version.*running`, "s"));
    await shows(page, "#nodes li", /worker \d+.*silent/s);
    await shows(page, "footer", /identity [0-9a-f]{32}/);
    await portray(page, "in-doubt");
    stage.shell(await page.innerText("#remedy"), { LEAF_DB_URL: stage.settings[3] });
    await shows(page, "#store", "Up");
  },

  async a_database_that_does_not_flush_its_commits_is_pointed_out(stage) {
    await stage.useMysql();
    stage.sql("SET GLOBAL innodb_flush_log_at_trx_commit = 2");
    try {
      await stage.startNode();
      const page = await stage.open();
      await banner(page, "warn", "could lose commits");
      await shows(page, "#risks", "innodb_flush_log_at_trx_commit");
      await portray(page, "at-risk");
    } finally {
      stage.sql("SET GLOBAL innodb_flush_log_at_trx_commit = 1");
    }
  },

  async a_tab_out_of_view_claims_nothing(stage) {
    await stage.startNode();
    const page = await stage.open();
    await banner(page, "good", "IDs are flowing");
    assert.equal(await page.title(), "IDs are flowing · leafd");
    await setHidden(page, true);
    await stage.stopNode();
    assert.equal(await page.title(), "leafd");
    assert.doesNotMatch(await page.innerText("#verdict"), /flowing/);
    await setHidden(page, false);
    await banner(page, "bad", "No status from this node");
  },

  async an_outage_of_the_store_and_then_of_the_node_is_explained(stage) {
    const proxy = await stage.useMysql();
    stage.addTags("orders", "invoices");
    await stage.startNode("--snowflake-worker", "1", "--timeout", "200ms");
    const page = await stage.open();
    await underLoad(stage, { "/api/segment/get/orders": 1 }, async () => {
      await shows(page, "tr.active", "orders");
      proxy.kill("SIGUSR1");
      await shows(page, "#headline", /The store is down: \d+ (s|min) of IDs left/);
      assert.deepEqual(await names(page), ["orders", "invoices"]);
      await screenshot(page, "store-down");
    });
    await underLoad(stage, { "/api/segment/get/orders": 1 }, async () => {
      while (!(await stage.get("/api/segment/range/orders?count=1000")).includes("unavailable"));
      await shows(page, "#headline", "some IDs have run out");
    });
    proxy.kill("SIGUSR2");
    await shows(page, "#store", "latency");
    stage.node.kill("SIGTERM");
    await shows(page, "#headline", "No status from this node");
    await screenshot(page, "node-gone");
  },

  async snowflakes_that_fail_while_the_store_is_up_raise_the_banner(stage) {
    await stage.startNode("--snowflake-bits", "41,0,10,2", "--timeout", "100ms");
    const page = await stage.open();
    await banner(page, "good", "IDs are flowing");
    await stage.get("/api/snowflake/get?count=3000");
    await Promise.all([1, 2, 3].map(() => stage.get("/api/snowflake/get?count=3000")));
    await banner(page, "bad", /Some requests are failing.*overloaded/s);
  },

  async a_node_that_never_reached_its_store_does_not_claim_to_have_no_tags(stage) {
    (await stage.useMysql()).kill("SIGUSR1");
    await stage.startNode();
    const page = await stage.open(PHONE);
    await shows(page, "#headline", "Waiting for the store");
    await shows(page, ".note", "has not listed its tags yet");
    assert.ok(await page.isHidden("#no-tags"));
    await screenshot(page, "never-started");
  },

  async the_form_says_what_is_wrong_with_a_token_and_signs_out(stage) {
    const tokens = stage.write("tokens", "watcher @status\nshop *\n");
    await stage.startNode("--auth-file", tokens);
    const page = await stage.open();
    const challenges = new Set();
    page.on("response", (response) => challenges.add(response.headers()["www-authenticate"]));
    await shows(page, "#headline", "Sign in");
    assert.ok(await page.isHidden("#refusal"));
    for (const [token, problem] of [
      ["wrong", "does not know that token"],
      ["shop", "lacks @status"],
      ["令牌 x", "one word"],
    ]) {
      await signIn(page, token);
      await shows(page, "#refusal", problem);
      assert.equal(await page.inputValue("#token"), token);
    }
    await portray(page, "sign-in");
    await signIn(page, " watcher ");
    await banner(page, "good", "IDs are flowing");
    await portray(page, "signed-in");
    await page.click("text=Metrics");
    await shows(page, "body", "leaf_ready 1");
    await page.goto(stage.url);
    await page.click("#sign-out");
    await shows(page, "#headline", "Sign in");
    assert.ok(await page.isHidden("main"));

    await signIn(page, "watcher");
    await banner(page, "good", "IDs are flowing");
    stage.addTags("orders");
    await page.click("text=Get an ID");
    stage.write("tokens", "successor @status\n");
    stage.node.kill("SIGHUP");
    await shows(page, "#refusal", "no longer knows your token");
    assert.ok(await page.isHidden("main"));
    await page.keyboard.type("successor", { delay: 300 }); // for longer than a poll takes
    await page.keyboard.press("Enter");
    await banner(page, "good", "IDs are flowing");
    assert.deepEqual([...challenges].filter(Boolean), ['Bearer realm="leafd"']);
  },

  async a_status_token_decodes_a_pasted_snowflake_and_doubts_other_numbers(stage) {
    await stage.startNode("--auth-file", stage.write("tokens", "watcher @status\n"));
    const page = await stage.open();
    await signIn(page, "watcher");
    await page.fill("#pasted", ' "1874656447480983564" ');
    await shows(page, "#decoder dl", /2025-01-02T03:18:21.168Z.*Worker1023\s*Sequence12/s);
    assert.ok(await page.isHidden("#decoder p"));
    await screenshot(page, "decoded");
    for (const [id, warning] of [
      ["81", "probably a counter's ID"],
      ["8100000000000000000", "dated in the future"],
      ["731204958812345", "probably a counter's ID"],
    ]) {
      await page.fill("#pasted", id);
      await shows(page, '#decoder p[data-level="warn"]', warning);
    }
    await portray(page, "doubted");
    await page.fill("#pasted", "99999999999999999999");
    await shows(page, "#decoder p", "a whole number from 1 to");
    await page.fill("#pasted", "../metrics");
    await shows(page, "#decoder p", "only digits");
    assert.ok(await page.isHidden("#decoder dl"));
  },
});
