# Signs one file with WINDOWS_CERTIFICATE (a .pfx in base64) and WINDOWS_CERTIFICATE_PASSWORD.
param([Parameter(Mandatory)] [string] $File)
$ErrorActionPreference = 'Stop'

$certificate = [Security.Cryptography.X509Certificates.X509Certificate2]::new(
    [Convert]::FromBase64String($env:WINDOWS_CERTIFICATE), $env:WINDOWS_CERTIFICATE_PASSWORD)
$signature = Set-AuthenticodeSignature -LiteralPath $File -Certificate $certificate `
    -HashAlgorithm SHA256 -TimestampServer http://timestamp.digicert.com
if ($signature.Status -ne 'Valid') { throw "${File}: $($signature.StatusMessage)" }
