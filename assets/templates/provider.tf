# Delete this file if your configuration already names the provider.
# The provider takes its key from FIVETRAN_APIKEY and FIVETRAN_APISECRET.
terraform {
  required_version = ">= 1.5"

  required_providers {
    fivetran = {
      source  = "fivetran/fivetran"
      version = "~> 1.9"
    }
  }
}
