'use strict';
// Draws each run's map and charts. They share one span of time and one cursor.
const BLUE = '#1f63b5', ORANGE = '#e08a1e', RED = '#b3261e', GREY = '#d5dae1', INK = '#1c2430';
const LEFT = 52, TOP = 20, BOTTOM = 18; // px around a chart
const SHORTEST_SPAN = 0.2; // s
const SHADES = 24;
const shade = step => `hsl(${220 - 220 * step / (SHADES - 1)} 75% 42%)`;

function range(lists) {
  let low = Infinity, high = -Infinity;
  for (const list of lists) for (const value of list) {
    if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return low <= high ? [low, high] : [0, 0];
}

function rowAt(times, time) {
  let low = 0, high = times.length - 1;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] < time) low = middle + 1; else high = middle;
  }
  return low;
}

function roundStep(rough) {
  const unit = 10 ** Math.floor(Math.log10(rough));
  return unit * [1, 2, 5, 10].find(each => each * unit >= rough);
}

function ticks(low, high, count) {
  const step = roundStep((high - low) / count), found = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) found.push(+(n * step).toPrecision(10));
  return found;
}

function clear(canvas) {
  const width = canvas.clientWidth, height = canvas.clientHeight, pen = canvas.getContext('2d');
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '12px system-ui, sans-serif';
  pen.lineJoin = pen.lineCap = 'round';
  return [pen, width, height];
}

// A point of null lifts the pen.
function line(pen, colour, width, points) {
  let down = false;
  pen.beginPath();
  for (const point of points) {
    if (point) pen[down ? 'lineTo' : 'moveTo'](...point);
    down = Boolean(point);
  }
  [pen.strokeStyle, pen.lineWidth] = [colour, width];
  pen.stroke();
}

function write(pen, text, x, y, align = 'left', colour = INK) {
  [pen.textAlign, pen.fillStyle] = [align, colour];
  pen.fillText(text, x, y);
  return x + pen.measureText(text).width;
}

// Keeps the lowest and the highest value in each pixel, so that no peak is lost.
function* thinned(times, values, first, last, toX, toY) {
  for (let row = first; row <= last;) {
    if (values[row] === null) { row++; yield null; continue; }
    const x = toX(times[row]);
    let low = row, high = row;
    for (row++; row <= last && values[row] !== null && toX(times[row]) < x + 1; row++) {
      if (values[row] < values[low]) low = row;
      if (values[row] > values[high]) high = row;
    }
    for (const each of low < high ? [low, high] : [high, low]) yield [toX(times[each]), toY(values[each])];
  }
}

function drawChart(canvas, { title, times, series }, run, view) {
  const [pen, width, height] = clear(canvas), [start, end] = view.span;
  const first = Math.max(rowAt(times, start) - 1, 0), last = rowAt(times, end);
  let [low, high] = range(series.map(each => each.values.slice(first, last + 1)));
  const margin = 0.06 * (high - low) || 0.01;
  [low, high] = [low - margin, high + margin];
  const toX = time => LEFT + (time - start) / (end - start) * (width - LEFT);
  const toY = value => TOP + (high - value) / (high - low) * (height - TOP - BOTTOM);
  const upright = (time, colour) => line(pen, colour, 1, [[toX(time), TOP], [toX(time), height - BOTTOM]]);
  for (const value of ticks(low, high, 4)) {
    line(pen, GREY, value ? 0.5 : 1.5, [[LEFT, toY(value)], [width, toY(value)]]);
    write(pen, value, LEFT - 6, toY(value) + 4, 'right');
  }
  for (const time of ticks(start, end, width / 90)) {
    upright(time, '#eceff3');
    if (toX(time) < width - 20) write(pen, `${time} s`, toX(time), height - 4, 'center');
  }
  let x = write(pen, title, LEFT, 13);
  for (const { name, values, colour } of series.filter(each => each.name)) {
    const value = view.cursor === null ? null : values[rowAt(times, view.cursor)];
    x = write(pen, value === null ? name : `${name} ${value}`, x + 14, 13, 'left', colour);
  }
  pen.beginPath();
  pen.rect(LEFT, TOP, width, height - TOP - BOTTOM);
  pen.clip();
  for (const [time, , , fault] of run.stops) if (fault) upright(time, RED);
  for (const { values, colour } of series) line(pen, colour, 1.2, thinned(times, values, first, last, toX, toY));
  if (view.cursor !== null) upright(view.cursor, INK);
}

function drawMap(canvas, run, view) {
  const [pen, width, height] = clear(canvas), { x, y, error, time } = run;
  const scale = view.zoom * Math.min((width - 40) / view.size[0], (height - 100) / view.size[1]);
  const at = (east, north) =>
    [width / 2 + (east - view.centre[0]) * scale, height / 2 - (north - view.centre[1]) * scale];
  const dot = (east, north, colour) => line(pen, colour, 10, [at(east, north), at(east + 1e-3 / scale, north)]);
  view.scale = scale;
  view.at = at;
  for (const [xs, ys] of run.paths) line(pen, GREY, 8, xs.map((each, row) => at(each, ys[row])));
  line(pen, '#9aa4b2', 1, x.map((each, row) => at(each, y[row])));
  // The largest errors are drawn last, so that another lap does not hide them.
  const [first, last] = view.span.map(each => rowAt(time, each)), shades = Array.from({ length: SHADES }, () => []);
  const worst = Math.max(...range([error.slice(first, last + 1)]).map(Math.abs), 1e-3);
  for (let row = first + 1; row <= last; row++) {
    if (error[row] === null) continue;
    const step = Math.round(Math.abs(error[row]) / worst * (SHADES - 1));
    shades[step].push(at(x[row - 1], y[row - 1]), at(x[row], y[row]), null);
  }
  shades.forEach((points, step) => line(pen, shade(step), 3, points));
  for (const [, east, north, fault] of run.stops) dot(east, north, fault ? RED : '#5b6675');
  write(pen, 'start', at(x[0], y[0])[0] + 8, at(x[0], y[0])[1] - 8);
  if (view.cursor !== null) dot(x[rowAt(time, view.cursor)], y[rowAt(time, view.cursor)], INK);
  if (shades.some(each => each.length)) {
    const left = write(pen, 'error 0', 10, 20) + 8;
    shades.forEach((_, step) => line(pen, shade(step), 8, [[left + 5 * step, 16], [left + 5 * step + 4, 16]]));
    write(pen, `${(100 * worst).toFixed(1)} cm`, left + 5 * SHADES + 8, 20);
  }
  const bar = roundStep(60 / scale);
  line(pen, INK, 2, [[10, height - 12], [10 + bar * scale, height - 12]]);
  write(pen, `${+bar.toPrecision(3)} m`, 10, height - 20);
}

function charts(run, name) {
  const [values, deviations] = run.estimates[name];
  const bound = side => ({ values: values.map((each, row) => each + side * deviations[row]), colour: '#a9c3e4' });
  const chart = (title, ...series) => ({ title, times: run.time, series });
  const pair = (told, own, name) =>
    [{ name: 'command', values: told, colour: ORANGE }, { name, values: own, colour: BLUE }];
  return {
    error: chart('Lateral error (m)', { name: 'left is positive', values: run.error, colour: BLUE }),
    speed: chart('Speed (m/s)', ...pair(run.speed_command, run.speed, 'vehicle')),
    steering: chart('Steering (rad)', ...pair(run.steering_command, run.servo, 'servo')),
    estimate: {
      ...chart('Estimate, with its standard deviation', bound(-1), bound(1), { name: 'value', values, colour: BLUE }),
      times: run.noted,
    },
  };
}

function show(section, run) {
  const map = section.querySelector('.map'), chooser = section.querySelector('select');
  const canvases = section.querySelectorAll('[data-chart]');
  const whole = [run.time[0], Math.max(run.time.at(-1), run.time[0] + SHORTEST_SPAN)];
  const bounds = [range([run.x]), range([run.y])], view = { cursor: null };
  let plotted = charts(run, chooser.value), due = false;
  function paint() {
    due = false;
    if (section.hidden) return;
    section.dataset.span = view.span.join(' ');
    drawMap(map, run, view);
    canvases.forEach(canvas => drawChart(canvas, plotted[canvas.dataset.chart], run, view));
  }
  function draw() {
    if (!due) requestAnimationFrame(paint);
    due = true;
  }
  function reset() {
    const size = bounds.map(([low, high]) => Math.max(high - low, 1));
    Object.assign(view, { span: whole, zoom: 1, size, centre: bounds.map(([low, high]) => (low + high) / 2) });
    draw();
  }
  function setSpan(start, length) {
    length = Math.min(Math.max(length, SHORTEST_SPAN), whole[1] - whole[0]);
    start = Math.min(Math.max(start, whole[0]), whole[1] - length);
    view.span = [start, start + length];
  }
  function listen(canvas, zoom, drag, point) {
    let last = null;
    canvas.onwheel = event => { event.preventDefault(); zoom(event, 1.25 ** Math.sign(event.deltaY)); draw(); };
    canvas.onpointerdown = event => { canvas.setPointerCapture(event.pointerId); last = event; };
    canvas.onpointerup = canvas.onpointercancel = () => { last = null; };
    canvas.onpointerleave = () => { view.cursor = null; draw(); };
    canvas.ondblclick = reset;
    canvas.onpointermove = event => {
      if (last) drag(event.clientX - last.clientX, event.clientY - last.clientY);
      last &&= event;
      view.cursor = point(event);
      draw();
    };
  }
  for (const canvas of canvases) {
    const length = () => view.span[1] - view.span[0], perPixel = () => length() / (canvas.clientWidth - LEFT);
    const timeOf = event => view.span[0] + (event.offsetX - LEFT) * perPixel();
    listen(
      canvas,
      (event, by) => setSpan(timeOf(event) + (view.span[0] - timeOf(event)) * by, length() * by),
      right => setSpan(view.span[0] - right * perPixel(), length()),
      timeOf,
    );
  }
  const slide = (right, down) => {
    view.centre = [view.centre[0] - right / view.scale, view.centre[1] + down / view.scale];
  };
  listen(
    map,
    (event, by) => {
      slide((map.clientWidth / 2 - event.offsetX) * (1 - by), (map.clientHeight / 2 - event.offsetY) * (1 - by));
      [view.zoom, view.scale] = [view.zoom / by, view.scale / by];
    },
    slide,
    event => {
      let nearest = null, gap = 30; // px
      for (let row = rowAt(run.time, view.span[0]), last = rowAt(run.time, view.span[1]); row <= last; row++) {
        const [x, y] = view.at(run.x[row], run.y[row]), away = Math.hypot(x - event.offsetX, y - event.offsetY);
        if (away < gap) [nearest, gap] = [run.time[row], away];
      }
      return nearest;
    },
  );
  chooser.onchange = () => { plotted = charts(run, chooser.value); draw(); };
  for (const button of section.querySelectorAll('[data-time]')) {
    button.onclick = () => { setSpan(button.dataset.time - 8, 12); map.scrollIntoView({ block: 'center' }); draw(); };
  }
  new ResizeObserver(draw).observe(section);
  reset();
  paint();
}

const runs = JSON.parse(document.getElementById('data').textContent);
const sections = document.querySelectorAll('section'), tabs = document.querySelectorAll('nav button');
sections.forEach((section, number) => show(section, runs[number]));
tabs.forEach((tab, chosen) => {
  tab.onclick = () => tabs.forEach((other, number) => {
    sections[number].hidden = number !== chosen;
    other.setAttribute('aria-pressed', number === chosen);
  });
});
tabs[0]?.click();
