"""Print HTML's named character references as rows for references.cpp."""
from html.entities import html5

for spelling, text in sorted(html5.items()):
    escaped = "".join(f"\\x{byte:02x}" for byte in text.encode())
    print(f'{{"{spelling}", "{escaped}"}},')
