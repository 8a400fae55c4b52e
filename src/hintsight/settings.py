"""Settings, read from the environment."""

from pathlib import Path

import platformdirs
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from hintsight.errors import InputError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HINTSIGHT_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("hintsight"))
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("hintsight"))
    # Folders that stand in for the shipped models.
    aep: Path | None = None
    encoder: Path | None = None
    sentence_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    # `auto` passes findings below this confidence on to the chain.
    escalate_below: float = Field(default=0.55, ge=0, le=1)
    data_url: str = "https://raw.githubusercontent.com"

    # With a token, the web app has many visitors, who must each give it.
    token: SecretStr | None = None

    openai_api_key: SecretStr | None = Field(default=None, validation_alias="OPENAI_API_KEY")
    openai_base_url: str = Field(default="https://api.openai.com/v1", validation_alias="OPENAI_BASE_URL")
    openai_model: str = "gpt-6-luna"
    compatible_api_key: SecretStr | None = None
    # US dollars for a million tokens in and out, by model name.
    prices: dict[str, tuple[float, float]] = {"gpt-6-luna": (0.10, 0.50)}
    api_timeout: PositiveFloat = 60
    api_attempts: PositiveInt = 3
    # How long a server that seems down is left alone.
    api_pause: NonNegativeFloat = 30
    api_concurrency: PositiveInt = 8
    api_reasoning_tokens: NonNegativeInt = 0


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"HINTSIGHT_{str(problem['loc'][0]).upper()} is not valid: {problem['msg']}.") from None
    except ValueError:
        raise InputError('HINTSIGHT_PRICES is not valid JSON. Write it as {"model": [0.1, 0.5]}.') from None
