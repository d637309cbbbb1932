"""The baseline: a plain FastAPI route that validates the same body and sends it back."""

from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Conv(BaseModel):
    input: list[list[list[float]]]
    weights: list[list[list[list[float]]]]
    bias: list[float]


@app.post("/api/v1/conv")
async def conv(body: Conv) -> Conv:
    return body


@app.get("/healthz")
async def healthz() -> str:
    return "ok"
