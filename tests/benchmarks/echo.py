"""The baseline: plain FastAPI routes that validate the same bodies and send them back."""

from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Conv(BaseModel):
    input: list[list[list[float]]]
    weights: list[list[list[list[float]]]]
    bias: list[float]


class Layer(BaseModel):
    type: str
    weights: list[list[list[list[float]]]] | None = None
    bias: list[float] | None = None


class Explain(BaseModel):
    input: list[list[list[float]]]
    layers: list[Layer]
    layer: int
    cell: list[int]


@app.post("/api/v1/conv")
async def conv(body: Conv) -> Conv:
    return body


@app.post("/api/v1/explain")
async def explain(body: Explain) -> Explain:
    return body


@app.get("/healthz")
async def healthz() -> str:
    return "ok"
