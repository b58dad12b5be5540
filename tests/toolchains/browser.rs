//! Uses the HTML page in headless Chromium.

use expect_test::{Expect, expect};

use crate::Tests;
use crate::common::{Sandbox, text};

pub fn add(tests: &mut Tests) {
    tests.add("browser::passes", &["chromium"], passes);
    tests.add("browser::graphs", &["chromium"], graphs);
    tests.add("browser::hostile_names", &["chromium"], hostile_names);
}

/// Loads the page with a script at its end, and checks what that script says.
fn check(sandbox: &Sandbox, script: &str, expected: Expect) {
    let harness = format!(
        "<script>
        const said = [], say = (...words) => said.push(words.join(' '));
        const all = (selector) => [...document.querySelectorAll(selector)];
        const press = (key) => document.body.dispatchEvent(new KeyboardEvent('keydown', {{ key, bubbles: true }}));
        try {{ {script} }} catch (error) {{ say(error); }}
        document.documentElement.replaceChildren(Object.assign(document.createElement('pre'), {{ textContent: said.join('\\n') }}));
        </script></body>"
    );
    sandbox.write("tried.html", text(sandbox.read("page.html")).replace("</body>", &harness));
    let flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --user-data-dir=profile";
    let shown = sandbox
        .run(&format!("chromium {flags} --window-size=1400,900 --dump-dom tried.html"))
        .ok()
        .stdout;
    let said = shown.split_once("<pre>").and_then(|(_, rest)| rest.split_once("</pre>"));
    expected.assert_eq(said.map_or(&shown, |(said, _)| said));
}

fn passes() {
    let sandbox = Sandbox::with(&["log/ipa-ra.x86_64.changed.log"]);
    sandbox.run("regraft passes ipa-ra.x86_64.changed.log --html page.html").ok();
    let script = "
        const where = () => say($('name').textContent, '|', $('summary').textContent.split(':')[0]);
        const style = (element) => getComputedStyle(element).backgroundColor;
        say(all('#functions a span').map((each) => each.textContent));
        where();
        press('ArrowRight'); where();
        say('marked:', all('mark').map((each) => each.textContent).slice(0, 2));
        press('ArrowLeft'); press('ArrowLeft'); where();

        $('filter').value = 'MAI';
        $('filter').dispatchEvent(new Event('input'));
        press('j'); where();
        say('listed:', all('#functions li:not([hidden])').length);
        const folded = all('tbody tr').length;
        press('f'); say('unfolds:', all('tbody tr').length > folded);
        const register = all('[data-register^=\"%\"]')[0];
        register.dispatchEvent(new MouseEvent('mouseover', { bubbles: true }));
        const lit = all('[data-register]').filter((each) => style(each) === style(register));
        say('lit:', lit.length > 2, new Set(lit.map((each) => each.textContent)).size);

        const light = style(document.body);
        press('d'); say('theme:', light, style(document.body));
        say('fetched:', performance.getEntriesByType('resource').length);";
    check(
        &sandbox,
        script,
        expect![[r#"
        across,leaf,main
        across | phi-node-elimination
        across | twoaddressinstruction
        marked: %4,%8
        across | phi-node-elimination
        main | dead-mi-elimination
        listed: 1
        unfolds: true
        lit: true 1
        theme: rgb(255, 255, 255) rgb(20, 23, 28)
        fetched: 0"#]],
    );
}

fn graphs() {
    let files = ["loops.x86_64.finalize-isel.mir", "loops.x86_64.greedy.mir"];
    let sandbox =
        Sandbox::with(&files.map(|file| format!("mir/{file}")).each_ref().map(String::as_str));
    sandbox
        .run(&format!("regraft diff -f ^nested$ {} --html page.html", files.join(" ")))
        .fails(1, &[]);
    let script = "
        say('graphs:', all('figure').map((figure) => figure.querySelectorAll('g').length + '/' + figure.querySelectorAll('svg > path').length));
        const boxes = all('figure:first-child rect').map((each) => each.getBoundingClientRect());
        const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        say('overlapping:', boxes.some((a) => boxes.some((b) => overlap(a, b))));
        all('figure:last-child g')[4].dispatchEvent(new Event('click'));
        say('chosen:', all('tr.current td')[3].textContent);
        press('n'); say('current:', all('tr.current').length, all('g.current').length);";
    check(
        &sandbox,
        script,
        expect![[r#"
            graphs: 8/12,9/13
            overlapping: false
            chosen: bb.4:loop depth 2
            current: 1 2"#]],
    );
}

fn hostile_names() {
    let sandbox = Sandbox::with(&[]);
    let markup = "</script><img src=x onerror=window.ran=1>";
    for (file, operand) in [("old", 1), ("new", 2)] {
        sandbox.write(
            file,
            format!(
                "---\nname: '{markup}'\nbody: |\n  bb.0:\n    INLINEASM &\"{markup}\", {operand}\n"
            ),
        );
    }
    sandbox.run("regraft diff old new --html page.html").fails(1, &[]);
    let script = "say($('name').textContent); say(all('td.added:not(.number)')[0].textContent); say(all('img').length, window.ran);";
    check(
        &sandbox,
        script,
        expect![[r#"
        &lt;/script&gt;&lt;img src=x onerror=window.ran=1&gt;
        INLINEASM &amp;"&lt;/script&gt;&lt;img src=x onerror=window.ran=1&gt;", 2
        0 "#]],
    );
}
