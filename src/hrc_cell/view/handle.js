// The page's side of view/handle.py. It answers each beat of the server for as long as the pointer
// is down, and has no timer, so a page that is stuck or hidden says nothing.
(() => {
  if (window.hrcHandle) return;
  window.hrcHandle = true;
  let down = null, presses = 0;
  const connect = () => {
    const socket = new WebSocket(`ws://${location.host}/teleop`);
    socket.onmessage = ({ data }) => {
      if (document.hidden || !document.hasFocus()) down = null;
      socket.send(JSON.stringify(down ? { beat: data, press: presses, on: down } : {}));
    };
    socket.onclose = () => {
      down = null;
      setTimeout(connect, 1000);
    };
  };
  connect();
  window.addEventListener("pointerdown", ({ target, button }) => {
    const on = target.closest?.("[data-deadman]") ? "button" : target.closest?.("canvas") && "scene";
    down = button === 0 && !down ? on : null;
    presses += 1;
  }, true);
  window.addEventListener("pointermove", ({ buttons }) => {
    if (buttons !== 1) down = null;
  }, true);
  for (const name of ["pointerup", "pointercancel", "contextmenu", "keydown", "pagehide"]) {
    window.addEventListener(name, () => { down = null; }, true);
  }
  window.addEventListener("blur", () => { down = null; });
})();
