//! Headless Chromium, driven over the DevTools protocol on a pair of pipes.
//!
//! Every method blocks, and panics with the cause when the browser fails: this is for tests.

use std::env;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Long enough for a machine that is compiling on every core.
const PATIENCE: Duration = Duration::from_secs(180);

const NAMES: [&str; 4] = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

const FLAGS: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
];

/// One browser with one tab and an empty profile. Dropping it ends the browser.
pub struct Browser {
    child: Child,
    commands: ChildStdin,
    messages: Receiver<Value>,
    folder: TempDir,
    session: Option<String>,
    last_id: u64,
    errors: Vec<String>,
    requests: Vec<String>,
}

impl Browser {
    /// Starts the browser in `COPPICE_TEST_CHROMIUM`, or else the one on `PATH`, with a 1280 by 900 viewport.
    /// `COPPICE_TEST_CHROMIUM_FLAGS` adds flags, such as `--no-sandbox` on a machine that has no sandbox.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().expect("a folder for Chromium's profile");
        let more_flags = env::var("COPPICE_TEST_CHROMIUM_FLAGS").unwrap_or_default();
        // Chromium reads commands from descriptor 3 and answers on 4. The shell moves our pipes there.
        let mut child = Command::new("sh")
            .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#])
            .arg(program())
            .args(FLAGS)
            .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
            .args(geteuid().is_root().then_some("--no-sandbox"))
            .args(more_flags.split_whitespace())
            .arg("about:blank")
            // Where it leaves a socket behind when it is killed.
            .env("TMPDIR", folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(folder.path().join("log")).expect("a file for Chromium's log"))
            .process_group(0)
            .spawn()
            .expect("sh starts");
        let commands = child.stdin.take().expect("stdin is piped");
        let answers = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let (sender, messages) = channel();
        thread::spawn(move || {
            let texts = answers.split(0).map_while(Result::ok);
            texts.filter_map(|text| serde_json::from_slice(&text).ok()).try_for_each(|message| sender.send(message))
        });
        let (session, last_id, errors, requests) = Default::default();
        let mut browser = Self { child, commands, messages, folder, session, last_id, errors, requests };
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attached = browser.call("Target.attachToTarget", json!({ "targetId": tab["targetId"], "flatten": true }));
        browser.session = attached["sessionId"].as_str().map(str::to_owned);
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.set_viewport(1280, 900);
        browser
    }

    /// Goes to `url` and waits until the page has loaded.
    pub fn open(&mut self, url: &str) {
        let answer = self.call("Page.navigate", json!({ "url": url }));
        assert!(answer["errorText"].is_null(), "cannot open {url}: {}", answer["errorText"]);
        self.wait_for("true");
    }

    pub fn open_file(&mut self, path: &Path) {
        let path = path.canonicalize().unwrap_or_else(|error| panic!("cannot open {}: {error}", path.display()));
        self.open(&format!("file://{}", path.display()));
    }

    /// The value of a JavaScript expression, awaited if it is a promise. After anything that leaves the page, call
    /// [`Self::wait_for`] first.
    pub fn eval(&mut self, expression: &str) -> Value {
        self.try_eval(expression).unwrap_or_else(|error| panic!("`{expression}` was not evaluated: {error}"))
    }

    /// Waits until a JavaScript expression, awaited if it is a promise, is truthy in a page that has loaded. The tab
    /// may go from page to page meanwhile.
    pub fn wait_for(&mut self, condition: &str) {
        let deadline = Instant::now() + PATIENCE;
        let probe = format!("(async () => document.readyState == 'complete' && Boolean(await ({condition})))()");
        loop {
            // Chromium answers with an error when the page is replaced under a probe.
            let answer = self.try_eval(&probe);
            if answer == Ok(json!(true)) {
                return;
            }
            let errors = &self.errors;
            assert!(Instant::now() < deadline, "`{condition}` is still {answer:?}; console errors: {errors:?}");
            thread::sleep(Duration::from_millis(50));
        }
    }

    /// The text that a reader sees in the first element that matches `selector`.
    pub fn text(&mut self, selector: &str) -> String {
        let text = self.eval(&format!("document.querySelector({})?.innerText", json!(selector)));
        text.as_str().unwrap_or_else(|| panic!("nothing matches {selector}")).to_owned()
    }

    /// Scrolls to the first element that matches `selector` and clicks its middle with the mouse.
    pub fn click(&mut self, selector: &str) {
        self.click_slowly(selector, |_| {});
    }

    /// A click whose button stays down during `meanwhile`.
    pub fn click_slowly(&mut self, selector: &str, meanwhile: impl FnOnce(&mut Self)) {
        let point = self.eval(&format!(
            "(element => {{
                if (!element) return null;
                element.scrollIntoView({{ block: 'center', inline: 'center', behavior: 'instant' }});
                const box = element.getClientRects()[0];
                return box && [box.x + box.width / 2, box.y + box.height / 2];
            }})(document.querySelector({}))",
            json!(selector)
        ));
        assert!(point.is_array(), "nothing visible matches {selector}");
        let event = |kind| json!({ "type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1 });
        self.call("Input.dispatchMouseEvent", event("mousePressed"));
        meanwhile(self);
        self.call("Input.dispatchMouseEvent", event("mouseReleased"));
    }

    pub fn set_viewport(&mut self, width: u32, height: u32) {
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    /// The viewport as a PNG.
    pub fn screenshot(&mut self) -> Vec<u8> {
        let answer = self.call("Page.captureScreenshot", json!({ "format": "png" }));
        STANDARD.decode(answer["data"].as_str().unwrap_or_default()).expect("a screenshot is base64")
    }

    /// Every uncaught exception, `console.error` and error of the browser's own since the start.
    pub fn console_errors(&mut self) -> Vec<String> {
        self.catch_up();
        self.errors.clone()
    }

    /// The address of every request since the start, the opened pages included and `data:` addresses left out.
    pub fn requests(&mut self) -> Vec<String> {
        self.catch_up();
        self.requests.clone()
    }

    /// Sends any command of the DevTools protocol and returns its result.
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.try_call(method, params).unwrap_or_else(|error| panic!("{method} failed: {error}"))
    }

    /// The error is the protocol's. An expression that throws is a fault of the test, and panics.
    fn try_eval(&mut self, expression: &str) -> Result<Value, Value> {
        let params = json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut answer = self.try_call("Runtime.evaluate", params)?;
        assert!(answer["exceptionDetails"].is_null(), "`{expression}` threw {}", answer["exceptionDetails"]);
        Ok(answer["result"]["value"].take())
    }

    fn try_call(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        self.last_id += 1;
        let mut command = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(session) = &self.session {
            command["sessionId"] = json!(session);
        }
        if let Err(error) = self.commands.write_all(format!("{command}\0").as_bytes()) {
            panic!("Chromium did not take {method}: {error}\n{}", self.log());
        }
        loop {
            let mut message = self.receive(method);
            if message["id"] == self.last_id {
                let error = message["error"].take();
                return if error.is_null() { Ok(message["result"].take()) } else { Err(error) };
            }
        }
    }

    /// Events arrive in order, so the answer to one more command comes after all that are pending.
    fn catch_up(&mut self) {
        self.eval("0");
    }

    fn receive(&mut self, awaited: &str) -> Value {
        let message = match self.messages.recv_timeout(PATIENCE) {
            Ok(message) => message,
            Err(error) => panic!("Chromium fell silent while we waited for {awaited}: {error}\n{}", self.log()),
        };
        let params = &message["params"];
        match message["method"].as_str().unwrap_or_default() {
            "Runtime.exceptionThrown" => self.errors.push(params["exceptionDetails"].to_string()),
            "Runtime.consoleAPICalled" if params["type"] == "error" => self.errors.push(params["args"].to_string()),
            "Log.entryAdded" if params["entry"]["level"] == "error" => self.errors.push(params["entry"].to_string()),
            "Network.requestWillBeSent" => {
                let url = params["request"]["url"].as_str().filter(|url| !url.starts_with("data:"));
                self.requests.extend(url.map(str::to_owned));
            }
            _ => {}
        }
        message
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // The whole group, or renderers would outlive the browser and write to a profile that is being removed.
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}

fn program() -> PathBuf {
    let on_path = || {
        let folders: Vec<_> = env::split_paths(&env::var_os("PATH")?).collect();
        NAMES.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name))).find(|path| path.is_file())
    };
    let found = env::var_os("COPPICE_TEST_CHROMIUM").map(PathBuf::from).or_else(on_path);
    found.expect("this test needs Chromium: install it, or set COPPICE_TEST_CHROMIUM to the program's path")
}
