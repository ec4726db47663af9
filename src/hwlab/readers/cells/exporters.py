"""The program that `charts.py` starts. For each line of JSON with a chart it answers one, until a blank line."""

import base64
import io
import json
import sys
from contextlib import AsyncExitStack
from typing import Any

_DPI = 240
_SCALE = _DPI / 96  # a browser has 96 pixels to the inch
_PLOTLYS_SIZE = {"width": 600, "height": 400}  # pixels, unless the chart has its own
_OFF_THE_NETWORK = ("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND")


class _Exporters:
    def __init__(self, stack: AsyncExitStack) -> None:
        self._stack = stack
        self._kaleido: Any = None

    async def png(self, language: str, chart: dict[str, Any]) -> bytes:
        from PIL import Image

        drawn = await self._plotly(chart) if language == "plotly" else _vega(language, chart)
        stored = io.BytesIO()
        Image.open(io.BytesIO(drawn)).save(stored, "png", dpi=(_DPI, _DPI))
        return stored.getvalue()

    async def _plotly(self, chart: dict[str, Any]) -> Any:
        self._kaleido = self._kaleido or await self._stack.enter_async_context(_kaleido())
        layout = chart.get("layout") or {}
        size = {side: layout.get(side) or usual for side, usual in _PLOTLYS_SIZE.items()}
        figure = {"data": chart.get("data", []), "layout": layout}
        return await self._kaleido.calc_fig(figure, opts={"format": "png", "scale": _SCALE, **size})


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
        exporters = _Exporters(stack)
        while line := sys.stdin.readline().strip():
            language, description = json.loads(line)
            try:
                answer = {"png": base64.b64encode(await exporters.png(language, json.loads(description))).decode()}
            except Exception as error:
                answer = {"problem": " ".join(str(error).split())[:200] or type(error).__name__}
            print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    import asyncio

    asyncio.run(_serve())
