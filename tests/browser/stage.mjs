// What the page's tests stand on: a browser, nodes, and a database that can be frozen.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { chromium } from "playwright-core";

const { BUILD = "build", CASE = "", TEST_DB } = process.env;
const run = (program, ...args) =>
  execFileSync(program, args, { encoding: "utf8", stdio: "pipe" }).trim();

function firstMatch(child, stream, pattern) {
  return new Promise((found, reject) => {
    let text = "";
    stream.on("data", (more) => {
      const match = pattern.exec((text += more));
      if (match) {
        found(match[1]);
      }
    });
    child.on("exit", () => reject(new Error(`${child.spawnfile} ended: ${text}`)));
  });
}

class Stage {
  folder = mkdtempSync(join(tmpdir(), "leafd-page."));
  settings = ["--data-dir", join(this.folder, "the node's data"), "--db-url", "embedded"];
  children = [];
  contexts = [];
  complaints = [];

  constructor(browser) {
    this.browser = browser;
  }

  spawn(program, ...args) {
    const child = spawn(resolve(BUILD, program), args, { stdio: ["ignore", "pipe", "pipe"] });
    this.children.push(child);
    return child;
  }

  /** Moves the store to MySQL, behind a proxy that SIGUSR1 freezes and SIGUSR2 thaws. */
  async useMysql() {
    const name = `ids_${randomUUID().slice(0, 8)}`;
    run("scripts/throwaway-db", "sql", TEST_DB, "-e", `CREATE DATABASE ${name}`);
    const url = new URL(run("scripts/throwaway-db", "url", TEST_DB));
    const proxy = this.spawn("fault-proxy", url.port);
    url.port = await firstMatch(proxy, proxy.stdout, /(\d+)\n/);
    url.pathname = this.database = name;
    this.settings[3] = url.href;
    return proxy;
  }

  sql(statement) {
    run("scripts/throwaway-db", "sql", TEST_DB, "-e", `USE ${this.database}; ${statement}`);
  }

  addTags(...args) {
    run(join(BUILD, "leafctl"), ...this.settings, "tag", "add", ...args);
  }

  /** Returns the file's path. */
  write(name, text) {
    writeFileSync(join(this.folder, name), text, { mode: 0o600 });
    return join(this.folder, name);
  }

  /** Runs commands as a reader would: in another folder, with nothing of the node's set. */
  shell(commands, variables = {}) {
    const env = { PATH: process.env.PATH, HOME: this.folder, ...variables };
    return execFileSync("sh", ["-ec", commands], { encoding: "utf8", stdio: "pipe", cwd: "/", env });
  }

  async startNode(...args) {
    this.node = this.spawn("leafd", ...this.settings, "--listen", "127.0.0.1:0", ...args);
    this.url = await firstMatch(this.node, this.node.stderr, /listening on (\S+)\n/);
  }

  async stopNode(signal = "SIGTERM") {
    this.node.kill(signal);
    await once(this.node, "exit");
  }

  async get(path) {
    return (await fetch(this.url + path)).text();
  }

  /** The test fails if the page throws, breaks its policy or asks any other origin. */
  async open(options = {}, url = this.url) {
    const context = await this.browser.newContext({
      viewport: { width: 1200, height: 800 },
      ...options,
    });
    this.contexts.push(context);
    const page = await context.newPage();
    page.on("pageerror", (error) => this.complaints.push(error.stack));
    page.on("console", (message) => {
      if (!message.text().startsWith("Failed to load resource")) {
        this.complaints.push(message.text());
      }
    });
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== this.url) {
        this.complaints.push(`asked for ${request.url()}`);
      }
    });
    await page.goto(url);
    return page;
  }

  async strike() {
    await Promise.all(this.contexts.map((context) => context.close()));
    for (const child of this.children) {
      if (child.kill("SIGKILL")) {
        await once(child, "exit");
      }
    }
    rmSync(this.folder, { recursive: true });
  }
}

export const screenshot = (page, name) =>
  page.screenshot({ path: join(BUILD, "screenshots", `${name}.png`), fullPage: true });

/** Runs each function of `tests` on a stage of its own. */
export async function runTests(tests) {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? run("sh", "-c", "command -v chromium"),
    args: ["--disable-gpu", "--disable-quic"],
  });
  for (const [name, test] of Object.entries(tests).filter(([name]) => name.includes(CASE))) {
    const stage = new Stage(browser);
    try {
      await test(stage);
      assert.deepEqual(stage.complaints, []);
      console.log(`ok ${name}`);
    } catch (error) {
      console.log(`not ok ${name}\n${error.stack}\n${stage.complaints.join("\n")}`);
      for (const page of browser.contexts().flatMap((context) => context.pages())) {
        console.log(`The page says:\n${await page.innerText("body")}`);
      }
      process.exitCode = 1;
    }
    await stage.strike();
  }
  await browser.close();
}
