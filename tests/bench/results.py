"""Times, as rows of a table and as a chart."""

import math
import statistics


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


class Results:
    def __init__(self):
        self.ratios = {}  # workload: {contender: its time over the floor's}

    def begin(self):
        heading("Workload", "Contender", "Median, ms", "Middle half, ms", "× floor", "Target")

    def add(self, workload, times, targets):
        """`times` has each contender's seconds, `targets` the ratios that some may not pass."""
        floor = statistics.median(times["floor"])
        for name, seconds in times.items():
            low, median, high = statistics.quantiles(seconds, method="inclusive")
            ratio = self.ratios.setdefault(workload, {})[name] = median / floor
            target = targets.get(name)
            verdict = f"{target}: {'met' if ratio <= target else 'missed'}" if target else ""
            spread = f"{1000 * low:.1f} to {1000 * high:.1f}"
            row(workload, name, f"{1000 * median:.1f}", spread, f"{ratio:.2f}", verdict)

    def chart(self):
        """One line a workload, with a dot for each tool on a logarithmic scale."""
        colours = {"gcloud": "#b4530a", "cloud-init": "#7a3fb0"}
        ours = ("agent", "bundle")

        def x(ratio):
            return round(330 + 110 * math.log10(ratio))

        def text(left, top, words, more=""):
            return f'<text x="{left}" y="{top}" {more}>{words}</text>'

        height = 22 * len(self.ratios) + 70
        parts = [f'<rect width="720" height="{height}" fill="white"/>']
        for ratio in (0.1, 1, 10, 100, 1000):
            stroke = "black" if ratio == 1 else "#ddd"
            parts.append(f'<path d="M{x(ratio)} 30V{height - 28}" stroke="{stroke}"/>')
            label = "floor" if ratio == 1 else f"× {ratio}"
            parts.append(text(x(ratio), height - 12, label, 'text-anchor="middle"'))
        for number, (name, colour) in enumerate({"slurmboot": "#0b6e4f", **colours}.items()):
            parts.append(text(220 + 100 * number, 18, f"● {name}", f'fill="{colour}"'))
        for number, (workload, ratios) in enumerate(self.ratios.items()):
            top = 46 + 22 * number
            parts.append(text(8, top + 4, workload))
            for name in (name for name in ratios if name in (*ours, *colours)):
                fill = f'fill="{colours.get(name, "#0b6e4f")}"'
                parts.append(f'<circle cx="{x(ratios[name])}" cy="{top}" r="5" {fill}/>')
        size = f'width="720" height="{height}" font-family="sans-serif" font-size="12"'
        return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])
