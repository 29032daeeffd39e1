"""A headless Chromium, driven through its DevTools pipe. It resolves no host name, so it can open only local files."""
import json
import os
import select
import shutil
import subprocess

from harness import IS_ROOT, PATIENCE, wait_until

FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
         "--remote-debugging-pipe", *(["--no-sandbox"] if IS_ROOT else []))


class Browser:
    def __init__(self, case):
        if not shutil.which("chromium"):
            case.skipTest("needs chromium")
        # Chromium takes commands on descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", "chromium", *FLAGS,
                   f"--user-data-dir={case.folder}/chromium", "about:blank"]
        self.process = case.spawn(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                  env={**case.env, "HOME": str(case.folder)})
        case.addCleanup(self.close)
        self.unread, self.last_id, self.events, self.session = b"", 0, [], {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def close(self):
        """The end of the pipe makes it leave, and stop writing to the test's folder."""
        self.process.stdin.close()
        self.process.wait(PATIENCE)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], 3 * PATIENCE)[0], "Chromium does not answer"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **parameters):
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self.receive()).get("id") != self.last_id:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def open(self, address, width=1200):
        self.events.clear()
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)
        self.call("Page.navigate", url=address)
        wait_until(lambda: self.evaluate("[location.href, document.readyState]") == [address, "complete"])

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(each => each.textContent)")

    def click(self, element):
        """With the mouse, on the element that a script's expression gives."""
        x, y = self.evaluate(f"""(element => {{
            element.scrollIntoView({{block: "center"}});
            const box = element.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }})({element})""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def type(self, selector, text):
        self.click(f"document.querySelector({json.dumps(selector)})")
        self.call("Input.insertText", text=text)

    def requests(self):
        return [event["params"]["request"]["url"] for event in self.events
                if event.get("method") == "Network.requestWillBeSent"]

    def errors(self):
        return [event for event in self.events if event.get("method") in ("Runtime.exceptionThrown", "Log.entryAdded")]
