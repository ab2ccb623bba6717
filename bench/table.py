"""Markdown tables, printed a row at a time so that a long run shows progress."""


def heading(title: str, note: str, *columns: str) -> None:
    print(f"\n## {title}\n\n{note}\n")
    row(*columns)
    print("|---" + "|--:" * (len(columns) - 1) + "|", flush=True)


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
