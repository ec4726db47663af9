"""The program that `charts.py` starts. For each line of JSON with a chart it answers one, until a blank line."""

import asyncio
import base64
import io
import json
import sys
from contextlib import AsyncExitStack
from typing import Any

from PIL import Image

_DPI = 240
_SCALE = _DPI / 96  # a browser has 96 pixels to the inch
_PLOTLYS_SIZE = {"width": 600, "height": 400}  # pixels, unless the chart has its own
_OFF_THE_NETWORK = ("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND")


async def _plotly(kaleido: Any, chart: dict[str, Any]) -> Any:
    layout = chart.get("layout") or {}
    size = {side: layout.get(side) or usual for side, usual in _PLOTLYS_SIZE.items()}
    figure = {"data": chart.get("data", []), "layout": layout}
    return await kaleido.calc_fig(figure, opts={"format": "png", "scale": _SCALE, **size})


def _kaleido() -> Any:
    from choreographer.browsers import Chromium
    from kaleido import Kaleido

    class Offline(Chromium):  # type: ignore[misc]
        def get_cli(self) -> list[str]:
            return [*super().get_cli(), *_OFF_THE_NETWORK]

    if not Chromium.find_browser(skip_local=False):
        raise OSError("plotly's exporter needs Chrome or Chromium; run plotly_get_chrome")
    return Kaleido(mathjax=False, browser_cls=Offline)


def _vega(language: str, chart: dict[str, Any]) -> Any:
    import vl_convert

    convert = vl_convert.vegalite_to_png if language == "vegalite" else vl_convert.vega_to_png
    return convert(chart, scale=_SCALE, allowed_base_urls=[])


async def _serve() -> None:
    async with AsyncExitStack() as stack:
        kaleido = None
        while line := sys.stdin.readline().strip():
            language, description = json.loads(line)
            try:
                if language == "plotly":
                    kaleido = kaleido or await stack.enter_async_context(_kaleido())
                    drawn = await _plotly(kaleido, json.loads(description))
                else:
                    drawn = _vega(language, json.loads(description))
                Image.open(io.BytesIO(drawn)).save(stored := io.BytesIO(), "png", dpi=(_DPI, _DPI))
                answer = {"png": base64.b64encode(stored.getvalue()).decode()}
            except Exception as error:
                answer = {"problem": " ".join(str(error).split())[:200] or type(error).__name__}
            print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    asyncio.run(_serve())
