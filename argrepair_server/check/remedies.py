from ..telemetry.remedies import undeclared_keys as undeclared_keys
